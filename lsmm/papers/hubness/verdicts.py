"""The slides' claims, judged by fixed rules on the measurements. The hubness report opens with them."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from lsmm.papers.hubness.corpora import MAIN, SOURCES
from lsmm.papers.hubness.settings import KERNELS
from lsmm.reporting.study import listed
from lsmm.reporting.table import Cell, Row, Table

HOLDS, IN_PART, FAILS = "holds", "holds in part", "does not hold"
_TONES = {HOLDS: "good", FAILS: "bad"}
_SMALL_BETAS = [name for name, beta in KERNELS.items() if beta and beta <= 1]
_LARGE_BETAS = [name for name in KERNELS if name not in _SMALL_BETAS]


class Claim(NamedTuple):
    claim: str
    cases: list[bool]  # whether each went the claimed way
    evidence: str

    @property
    def verdict(self) -> str:
        return HOLDS if all(self.cases) else IN_PART if any(self.cases) else FAILS


def verdict_table(draws: pd.DataFrame, sparse: pd.DataFrame, documents: pd.DataFrame, terms: pd.DataFrame) -> Table:
    claims = [*_on_synthetic_data(draws, sparse), *_on_documents(documents), _on_terms(terms)]
    rows: list[Row] = [
        [each.claim, Cell(each.verdict, tone=_TONES.get(each.verdict, "")), each.evidence] for each in claims
    ]
    caption = (
        "The slides' claims. One holds if every case goes its way, however slightly, and in part if some do. Hubs are "
        "measured by the skewness, the remedies are set against cosine, and the corpora have the main preprocessing."
    )
    return Table("verdicts", caption, ["Claim", "Verdict", "What we find"], rows, text_columns=3)


def _on_synthetic_data(draws: pd.DataFrame, sparse: pd.DataFrame) -> Iterator[Claim]:
    means = draws.groupby(["measure", "dimensions"])[["skewness", "centroid_correlation"]].mean()
    plain = means.loc["cosine"]
    skewness = plain["skewness"]
    yield Claim(
        "Hubs grow with the dimension, and lie near the centroid.",
        [skewness.is_monotonic_increasing, *(plain["centroid_correlation"] > 0)],
        f"The skewness is {listed([f'{value:.2f} in {size}' for size, value in skewness.items()])} dimensions. The "
        f"correlation with the similarity to the centroid is at least {plain['centroid_correlation'].min():.2f}.",
    )
    centered = means.loc["centered", "skewness"]
    yield Claim(
        "Centring reduces hubs in synthetic data.",
        list(centered < skewness),
        f"The skewness becomes {listed([f'{value:.2f} in {size}' for size, value in centered.items()])} dimensions.",
    )
    changed = sparse.groupby("density")["changed"].mean()
    yield Claim(
        "Centring changes little where the features are sparse.",
        list(changed.diff().dropna() > 0),
        f"It replaces {changed.iloc[-1]:.0%} of the neighbours of dense synthetic rows, and {changed.iloc[0]:.0%} "
        f"where {changed.index[0]:.0%} of the features are non-zero.",
    )


def _on_documents(documents: pd.DataFrame) -> Iterator[Claim]:
    main = documents[documents["preprocessing"] == MAIN.name].pivot(index="corpus", columns="measure")
    better = {
        "reduces hubs in documents": main["skewness"].lt(main["skewness", "cosine"], axis=0),
        "improves accuracy": main["accuracy"].gt(main["accuracy", "cosine"], axis=0),
    }
    for effect, cases in better.items():
        yield Claim(f"Centring {effect}.", list(cases["centered"]), f"It does on {_corpora(cases['centered'])}.")
        small, large = (cases[betas].to_numpy() for betas in (_SMALL_BETAS, _LARGE_BETAS))
        yield Claim(
            f"A Laplacian kernel {effect}.",
            [*small.ravel(), *large.ravel()],
            f"It does in {small.sum()} of {small.size} pairs of corpus and β up to β = 1, and in {large.sum()} of "
            f"{large.size} beyond.",
        )


def _corpora(cases: pd.Series) -> str:
    """Those on which the claim holds, and then the others."""
    held, failed = (listed([SOURCES[name].title for name in cases.index[each]]) for each in (cases, ~cases))
    return f"{held}, but not on {failed}" if held and failed else held or "no corpus"


def _on_terms(terms: pd.DataFrame) -> Claim:
    degrees = pd.Series({measure: terms["degree"].iloc[terms[measure]].mean() for measure in ("cosine", *KERNELS)})
    return Claim(
        "A Laplacian kernel prefers specific terms to common ones.",
        list(degrees[list(KERNELS)] < degrees["cosine"]),
        f"In GENIA, a term's nearest neighbour has a mean degree of {degrees['cosine']:,.0f} under cosine, and of "
        f"{degrees['commute_time']:,.0f} under commute time.",
    )
