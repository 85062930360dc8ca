"""The claims of the paper's section 4, judged by fixed rules on whatever the study has of the paper's data sets.

A claim has a direction, such as that LSMM is the better method, and most have a size too. Each gets its own verdict.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd

from lsmm._support.entries import EUCLIDEAN
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.reproduction import departures
from lsmm.papers.which_study import paper_datasets
from lsmm.registry import ENTRIES
from lsmm.reporting.settings import GRID_METHOD, find_sensitivity
from lsmm.reporting.study import ABLATED, MAIN_METRIC, PROPOSED, Study, counted, listed, significance_text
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
# Their sources leave so much open that a result against our version says nothing about the paper's claim.
RECONSTRUCTED = [name for name, entry in ENTRIES.items() if entry.remark == "reconstructed"]
SLACK = 10  # percentage points
HOLDS, FAILS, UNTESTED, UNTESTABLE = "holds", "does not hold", "not tested", "not testable"
AS_CLAIMED, SMALLER = "as claimed", "smaller"
_TONES = {HOLDS: "good", AS_CLAIMED: "good", FAILS: "bad", SMALLER: "bad"}

WINS = f"LSMM beats the other distances (size: its share of wins is at most {SLACK} points below the published one)"
LEARNING = "The other metric learners beat the Euclidean distance (size: they win most cases)"
INFERIOR = "Under the Euclidean distance, BR-KNN and ML-KNN are worse than the stand-alone classifiers"
COMPARABLE = f"LSMM matches or beats the stand-alone classifiers (it holds if LSMM loses at most {SLACK}% of the cases)"
GLOBAL_MAP = "The global map improves BR-KNN (size: the full method wins most cases)"
SENSITIVITY = "Each lambda matters (the score's range over the lambda exceeds its standard deviation, SD, over folds)"
RIVALS_ALONE = [LEARNING, INFERIOR]
_WON, _LOST = "% won", "% lost"


class Claim(NamedTuple):
    group: str
    claim: str
    published: str
    ours: str = MISSING
    datasets: int = 0
    verdict: str = UNTESTED  # on the direction
    size: str = ""  # empty unless the direction holds and the claim has a size
    figure: float = math.nan  # the one number of `ours` that several runs can be compared by
    unit: str = _WON


class Counts(NamedTuple):
    wins: int
    ties: int
    losses: int

    @property
    def win_share(self) -> float:
        return 100 * self.wins / sum(self)

    @property
    def loss_share(self) -> float:
        return 100 * self.losses / sum(self)

    def __str__(self) -> str:
        return " / ".join(map(str, self))


Rule = Callable[[Counts], bool]


def judge_claims(study: Study) -> pd.DataFrame:
    """Every claim, with the verdict "not tested" where the study lacks its methods or data."""
    return pd.DataFrame([*_win_shares(study), *_general(study), *_global_map(study), *_sensitivity(study)])


def claim_table(study: Study) -> Table | None:
    claims = judge_claims(study)
    judged = claims[claims["verdict"] != UNTESTED]
    rows: list[Row] = []
    for group, part in judged.groupby("group", sort=False):
        rows.append(Band(group))
        for claim in part.itertuples():
            verdicts = [Cell(text or MISSING, tone=_TONES.get(text, "")) for text in (claim.verdict, claim.size)]
            rows.append([claim.claim, *verdicts, claim.published, claim.ours, str(claim.datasets)])
    sentences = [
        f"The claims of the paper's section 4, judged by {significance_text(study)}. A case is one data set and one "
        "of the paper's six metrics, and counts are wins / ties / losses. A claim's direction holds if more cases go "
        "the claimed way than the other way, unless the heading above it has another rule. Its size is as claimed if "
        "it meets the rule in that heading. A verdict on fewer than nine data sets applies to those alone.",
        *departures(study),
    ]
    if set(RECONSTRUCTED) & set(study.entry.values()):
        sentences.append(
            f"A claim against {' or '.join(RECONSTRUCTED)} is not testable, since our versions of them are "
            "reconstructed from scant sources. Claims about several rivals leave those methods out."
        )
    if note := degenerate_variant_note(study):
        sentences.append(note)
    if len(judged) < len(claims):
        sentences.append(
            f"This study lacks the methods or data for {len(claims) - len(judged)} of the {len(claims)} claims."
        )
    header = ["Claim", "Direction", "Size", "Published", "Ours", "Data sets"]
    return Table("claims", " ".join(sentences), header, rows, text_columns=3, data=claims) if rows else None


def degenerate_variant_note(study: Study) -> str:
    """Says where a variant without the global map has over twice the Hamming loss of predicting no label."""
    datasets = study.datasets.set_index("dataset")
    of_no_label = datasets["cardinality"] / datasets["labels"]
    losses = study.summary[study.summary["metric"] == "hamming_loss"]
    degenerate = losses[losses["mean"] > 2 * losses["dataset"].map(of_no_label)]
    notes = []
    for entry in PROPOSED:
        variant = study.method(entry + ABLATED, "BR-KNN")
        if names := list(degenerate.loc[degenerate["method"] == variant, "dataset"]):
            notes.append(
                f"Our {entry}{ABLATED} degenerates on {listed(names)}, with over twice the Hamming loss of predicting "
                "no label at all. That makes the global map look more useful."
            )
    return " ".join(notes)


def claim_findings(study: Study) -> list[str]:
    """How many claims hold, and each one that does not."""
    claims = judge_claims(study)
    held, failed, untestable = (claims[claims["verdict"] == verdict] for verdict in (HOLDS, FAILS, UNTESTABLE))
    if held.empty and failed.empty:
        return []
    text = f"The study tests {len(held) + len(failed)} of the paper's {len(claims)} claims."
    text += f" The direction holds in {len(held)}."
    if sized := (held["size"] != "").sum():
        text += f" The size is as claimed in {(held['size'] == AS_CLAIMED).sum()} of the {sized} that state one."
    if len(untestable):
        text += f" Those against a reconstructed method, {len(untestable)} in all, are not testable."
    failures = [f"This claim does not hold: “{each.claim}”. Ours: {each.ours}." for each in failed.itertuples()]
    return [text, *failures, *_against_other_learners(study)]


def _against_other_learners(study: Study) -> Iterator[str]:
    pairs = [
        _tests(study, [entry], [rival], classifier, classifier)
        for classifier in PUBLISHED_WINS
        for entry in PROPOSED
        for rival in testable(RIVAL_LEARNERS)
    ]
    pairs = [tests for tests in pairs if not tests.empty]
    if not pairs:
        return
    ahead, together = sum(_ahead(_counts(tests)) for tests in pairs), pd.concat(pairs)
    yield (
        f"LSMM wins more cases than it loses in {ahead} of its {counted(len(pairs), 'comparison')} with "
        f"{listed(_labels(study, together['against']))}. Its total wins / ties / losses are {_counts(together)}."
    )


def _win_shares(study: Study) -> Iterator[Claim]:
    for classifier, rivals in PUBLISHED_WINS.items():
        for rival, shares in rivals.items():
            for entry, share in zip(PROPOSED, shares, strict=True):
                name = study.entry_label.get(rival, rival)
                claim = Claim(WINS, f"{entry} beats {name}, with {classifier}", f"{share:.1f}%")
                tests = _tests(study, [entry], [rival], classifier, classifier)
                claim = _judged(claim, tests, _ahead, _reaches(share - SLACK), "{0.win_share:.1f}% ({0})")
                untestable = rival in RECONSTRUCTED and not tests.empty
                yield claim._replace(verdict=UNTESTABLE, size="") if untestable else claim


def _general(study: Study) -> Iterator[Claim]:
    learners, alone = testable(RIVAL_LEARNERS), testable(RIVAL_CLASSIFIERS)

    def among(tested: pd.Series, rivals: list[str]) -> str:
        return listed(_labels(study, tested) or rivals)

    for classifier in PUBLISHED_WINS:
        tests = _tests(study, learners, [EUCLIDEAN], classifier, classifier)
        claim = Claim(LEARNING, f"{classifier} is improved by {among(tests['method'], learners)}", "significantly")
        yield _judged(claim, tests, _ahead, _most)
    for classifier in PUBLISHED_WINS:
        tests = _tests(study, [EUCLIDEAN], alone, classifier, "")
        text = f"Euclidean {classifier} is worse than {among(tests['against'], alone)}"
        claim = Claim(INFERIOR, text, "inferior", unit=_LOST)
        yield _judged(claim, tests, lambda counts: counts.losses > counts.wins)
    for classifier in PUBLISHED_WINS:
        tests = _tests(study, PROPOSED, alone, classifier, "")
        text = f"{classifier} with LSMM matches or beats {among(tests['against'], alone)}"
        claim = Claim(COMPARABLE, text, "better or comparable", unit=_LOST)
        yield _judged(claim, tests, lambda counts: counts.loss_share <= SLACK, shown="{0.loss_share:.1f}% lost ({0})")


def _global_map(study: Study) -> Iterator[Claim]:
    for entry in PROPOSED:
        tests = _tests(study, [entry], [entry + ABLATED], "BR-KNN", "BR-KNN")
        main, text = tests["metric"] == MAIN_METRIC, f"{entry} beats {entry}{ABLATED}"
        yield _judged(Claim(GLOBAL_MAP, f"{text} in average precision", "clearly"), tests[main], _ahead, _most)
        yield _judged(Claim(GLOBAL_MAP, f"{text} in the other metrics", "similarly"), tests[~main], _ahead, _most)


def _sensitivity(study: Study) -> Iterator[Claim]:
    """Only scores on the folds count: the hold-out is so small that its noise alone would bear the claim out."""
    found = find_sensitivity(study)
    usable = found and found.on_folds and found.method == GRID_METHOD and study.main_metric == MAIN_METRIC
    grids = found.grids if found and usable else {}
    summary = study.summary[(study.summary["method"] == GRID_METHOD) & (study.summary["metric"] == MAIN_METRIC)]
    noise = summary.set_index("dataset")["std"].dropna()
    for axis, name in enumerate(["λ₁", "λ₂"]):
        claim = Claim(
            SENSITIVITY,
            f"LSMM-SE's average precision depends on {name}",
            "quite sensitive",
            unit=" in average precision",
        )
        moves = {
            dataset: (grid.max(axis=axis) - grid.min(axis=axis)).max()
            for dataset, grid in grids.items()
            if dataset in paper_datasets(study) and dataset in noise and grid.shape[axis] > 1
        }
        if moves:
            holds = all(move > noise[dataset] for dataset, move in moves.items())
            least = min(moves, key=lambda dataset: moves[dataset] - noise[dataset])
            ours = f"range {moves[least]:.3f}, SD {noise[least]:.3f} ({least})"
            verdict = HOLDS if holds else FAILS
            claim = claim._replace(ours=ours, figure=moves[least], datasets=len(moves), verdict=verdict)
        yield claim


def _tests(
    study: Study, entries: list[str], rivals: list[str], classifier: str, rivals_classifier: str
) -> pd.DataFrame:
    def methods(names: list[str], on_top: str) -> list[str]:
        return [method for name in names if (method := study.method(name, on_top)) and method not in study.own]

    tests = study.outcomes(methods(entries, classifier), methods(rivals, rivals_classifier))
    return tests[tests["dataset"].isin(paper_datasets(study)) & tests["metric"].isin(list(METRICS))]


def testable(rivals: list[str]) -> list[str]:
    return [name for name in rivals if name not in RECONSTRUCTED]


def _labels(study: Study, methods: pd.Series) -> list[str]:
    return list(dict.fromkeys(study.entry_label[study.entry[method]] for method in methods))


def _counts(tests: pd.DataFrame) -> Counts:
    return Counts(*(int((tests["outcome"] == name).sum()) for name in ("win", "tie", "loss")))


def _judged(claim: Claim, tests: pd.DataFrame, direction: Rule, size: Rule | None = None, shown: str = "{0}") -> Claim:
    """`shown` formats the counts."""
    if tests.empty:
        return claim
    counts = _counts(tests)
    figure = counts.loss_share if claim.unit == _LOST else counts.win_share
    claim = claim._replace(ours=shown.format(counts), figure=figure, datasets=tests["dataset"].nunique())
    if not direction(counts):
        return claim._replace(verdict=FAILS)
    return claim._replace(verdict=HOLDS, size="" if size is None else AS_CLAIMED if size(counts) else SMALLER)


def _ahead(counts: Counts) -> bool:
    return counts.wins > counts.losses


def _reaches(share: float) -> Rule:
    return lambda counts: round(counts.win_share, 1) >= round(share, 1)


def _most(counts: Counts) -> bool:
    return counts.win_share > 50
