"""The claims of the paper's section 4, judged by fixed rules on whatever the study has of the paper's data sets."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd

from lsmm._support.entries import EUCLIDEAN, NEIGHBOR_CLASSIFIERS
from lsmm.reporting.sensitivity import PAPER_METHOD, find_sensitivity
from lsmm.reporting.study import MAIN_METRIC, PROPOSED, WITHOUT_GLOBAL_MAP, Study
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table

# Published percentages of significant wins in 54 cases, for LSMM-SE and LSMM-CL against each distance.
PUBLISHED_WINS = {
    "BR-KNN": {
        EUCLIDEAN: (88.9, 92.6), "LM": (75.9, 87.0), "LJE": (94.4, 100.0), "COMMU": (87.0, 88.9), "LIMIC": (77.8, 85.2),
    },
    "ML-KNN": {
        EUCLIDEAN: (94.4, 92.6), "LM": (81.5, 85.2), "LJE": (100.0, 100.0), "COMMU": (94.4, 94.4),
        "LIMIC": (72.2, 75.9),
    },
}  # fmt: skip
RIVAL_LEARNERS = ["LM", "LJE", "COMMU", "LIMIC"]
RIVAL_CLASSIFIERS = ["LIFT", "RELIAB", "WRAP", "HOMI"]
SLACK = 10  # percentage points
HOLDS, FAILS, UNTESTED = "holds", "does not hold", "not tested"

WINS = f"Shares of significant wins. Holds if ours is at most {SLACK} points below the published share."
LEARNING = "LM, LJE, COMMU and LIMIC beat Euclidean distance. Holds with wins in most cases."
INFERIOR = "Euclidean neighbours trail LIFT, RELIAB, WRAP and HOMI. Holds with more losses than wins."
COMPARABLE = f"LSMM matches or beats LIFT, RELIAB, WRAP and HOMI. Holds with losses in at most {SLACK}% of cases."
GLOBAL_MAP = "The global map helps, with BR-KNN. Holds with wins in most cases."
SENSITIVITY = "Sensitivity. Holds if, on each data set, the lambda moves the score by more than the folds' deviation."


class Claim(NamedTuple):
    group: str
    claim: str
    published: str
    ours: str = MISSING
    datasets: int = 0
    verdict: str = UNTESTED


class Counts(NamedTuple):
    wins: int
    ties: int
    losses: int

    @property
    def win_share(self) -> float:
        return 100 * self.wins / sum(self)


def judge_claims(study: Study) -> pd.DataFrame:
    """Every claim, with the verdict "not tested" where the study lacks its methods or data."""
    return pd.DataFrame([*_win_shares(study), *_general(study), *_global_map(study), *_sensitivity(study)])


def claim_table(claims: pd.DataFrame) -> Table | None:
    judged = claims[claims["verdict"] != UNTESTED]
    rows: list[Row] = []
    for group, part in judged.groupby("group", sort=False):
        rows.append(Band(group))
        for claim in part.itertuples():
            verdict = Cell(claim.verdict, tone="good" if claim.verdict == HOLDS else "bad")
            rows.append([claim.claim, verdict, claim.published, claim.ours, str(claim.datasets)])
    caption = (
        "The claims of the paper's section 4, by its own test. A case is one data set and metric, and counts are "
        "wins / ties / losses. The paper has nine data sets; a verdict on fewer speaks for those alone."
    )
    if len(judged) < len(claims):
        caption += f" This study cannot test {len(claims) - len(judged)} of the {len(claims)} claims."
    header = ["Claim", "Verdict", "Published", "Ours", "Data sets"]
    return Table("claims", caption, header, rows, text_columns=2, data=claims) if rows else None


def _win_shares(study: Study) -> Iterator[Claim]:
    for classifier, rivals in PUBLISHED_WINS.items():
        for rival, shares in rivals.items():
            for entry, share in zip(PROPOSED, shares, strict=True):
                name = study.entry_label.get(rival, rival)
                claim = Claim(WINS, f"Share of {entry} against {name}, with {classifier}", f"{share:.1f}%")
                tests = _tests(study, [entry], [rival], classifier, classifier)
                yield _judged(claim, tests, _reaches(share - SLACK), share_of="win")


def _general(study: Study) -> Iterator[Claim]:
    def among(rivals: list[str], tested: pd.Series) -> str:
        """Names the rivals if the study has only some of them."""
        present = list(dict.fromkeys(study.entry_label[study.entry[method]] for method in tested))
        return f" (only {', '.join(present)})" if 0 < len(present) < len(rivals) else ""

    for classifier in NEIGHBOR_CLASSIFIERS:
        tests = _tests(study, RIVAL_LEARNERS, [EUCLIDEAN], classifier, classifier)
        claim = Claim(
            LEARNING,
            f"The other learners improve {classifier}" + among(RIVAL_LEARNERS, tests["method"]),
            "significantly",
        )
        yield _judged(claim, tests, _most)
    for classifier in NEIGHBOR_CLASSIFIERS:
        tests = _tests(study, [EUCLIDEAN], RIVAL_CLASSIFIERS, classifier, "")
        claim = Claim(
            INFERIOR, f"Euclidean {classifier} is worse" + among(RIVAL_CLASSIFIERS, tests["against"]), "inferior"
        )
        yield _judged(claim, tests, lambda counts: counts.losses > counts.wins)
    for classifier in NEIGHBOR_CLASSIFIERS:
        tests = _tests(study, PROPOSED, RIVAL_CLASSIFIERS, classifier, "")
        claim = Claim(
            COMPARABLE,
            f"{classifier} with LSMM is no worse" + among(RIVAL_CLASSIFIERS, tests["against"]),
            "better or comparable",
        )
        yield _judged(claim, tests, lambda counts: 100 * counts.losses <= SLACK * sum(counts), share_of="loss")


def _global_map(study: Study) -> Iterator[Claim]:
    for entry, variant in WITHOUT_GLOBAL_MAP.items():
        tests = _tests(study, [entry], [variant], "BR-KNN", "BR-KNN")
        main = tests["metric"] == MAIN_METRIC
        yield _judged(Claim(GLOBAL_MAP, f"{entry} beats {variant} in average precision", "clearly"), tests[main], _most)
        yield _judged(
            Claim(GLOBAL_MAP, f"{entry} beats {variant} in the other metrics", "likewise"), tests[~main], _most
        )


def _sensitivity(study: Study) -> Iterator[Claim]:
    """Only scores on the folds count: the hold-out is so small that its noise alone would bear the claim out."""
    found = find_sensitivity(study)
    usable = found and found.on_folds and found.method == PAPER_METHOD and study.main_metric == MAIN_METRIC
    grids = found.grids if found and usable else {}
    summary = study.summary[(study.summary["method"] == PAPER_METHOD) & (study.summary["metric"] == MAIN_METRIC)]
    noise = summary.set_index("dataset")["std"].dropna()
    for axis, name in enumerate(["λ₁", "λ₂"]):
        claim = Claim(SENSITIVITY, f"LSMM-SE's average precision depends on {name}", "quite sensitive")
        moves = {
            dataset: (grid.max(axis=axis) - grid.min(axis=axis)).max()
            for dataset, grid in grids.items()
            if dataset in study.paper_datasets and dataset in noise and grid.shape[axis] > 1
        }
        if moves:
            holds = all(move > noise[dataset] for dataset, move in moves.items())
            least = min(moves, key=lambda dataset: moves[dataset] - noise[dataset])
            ours = f"{moves[least]:.3f} against {noise[least]:.3f} ({least})"
            claim = claim._replace(ours=ours, datasets=len(moves), verdict=HOLDS if holds else FAILS)
        yield claim


def _tests(
    study: Study, entries: list[str], rivals: list[str], classifier: str, rivals_classifier: str
) -> pd.DataFrame:
    def methods(names: list[str], on_top: str) -> list[str]:
        return [method for name in names if (method := study.method(name, on_top)) and method not in study.own]

    tests = study.outcomes(methods(entries, classifier), methods(rivals, rivals_classifier))
    return tests[tests["dataset"].isin(study.paper_datasets)]


def _judged(claim: Claim, tests: pd.DataFrame, rule: Callable[[Counts], bool], share_of: str = "") -> Claim:
    if tests.empty:
        return claim
    counts = Counts(*(int((tests["outcome"] == name).sum()) for name in ("win", "tie", "loss")))
    ours = " / ".join(map(str, counts))
    if share_of:
        ours = f"{(tests['outcome'] == share_of).mean():.1%}{' lost' * (share_of == 'loss')} ({ours})"
    return claim._replace(ours=ours, datasets=tests["dataset"].nunique(), verdict=HOLDS if rule(counts) else FAILS)


def _reaches(share: float) -> Callable[[Counts], bool]:
    return lambda counts: round(counts.win_share, 1) >= round(share, 1)


def _most(counts: Counts) -> bool:
    return counts.win_share > 50
