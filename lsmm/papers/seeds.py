"""The paper's claims under several seeds, so that no verdict hangs on one deal of the folds."""

from collections.abc import Sequence

import pandas as pd

from lsmm._support.files import REFERENCE
from lsmm.papers.claims import AS_CLAIMED, FAILS, HOLDS, RIVALS_ALONE, judge_claims
from lsmm.reporting.study import Study, listed
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table

# What `claims_by_seed` gives for the stored runs, so that a report need not test them all again.
STORED_CLAIMS = REFERENCE / "seed_claims.csv"


def claims_by_seed(studies: Sequence[Study]) -> pd.DataFrame:
    """A row for each seed and each claim that it can test, from runs of one study that differ in their seeds."""
    claims = pd.concat(judge_claims(study).assign(seed=study.provenance["config"]["seed"]) for study in studies)
    return claims[claims["verdict"].isin([HOLDS, FAILS])].reset_index(drop=True)


def stored_claims() -> pd.DataFrame:
    """`read_table` would take an empty `size` for a missing number."""
    return pd.read_csv(STORED_CLAIMS, keep_default_na=False)


def seed_table(claims: pd.DataFrame, name: str = "claims") -> Table:
    """Of the rows of `claims_by_seed`."""
    rows: list[Row] = []
    for group, of_group in claims.groupby("group", sort=False):
        rows += [Band(group), *(_row(runs) for _, runs in of_group.groupby("claim", sort=False))]
    seeds = listed([str(seed) for seed in claims["seed"].unique()])
    caption = (
        f"The paper's claims under the seeds {seeds}. Each seed deals its own hold-out and folds, and has its own "
        "searches. The counts are of seeds, and the CSV file has each seed's figures."
    )
    header = ["Claim", "Direction holds in", "Size holds in", "Published", "Our range"]
    return Table(name, caption, header, rows, text_columns=3, data=claims)


def seed_finding(claims: pd.DataFrame) -> str:
    """How many of the claims for LSMM itself keep their verdict under every seed."""
    claims = claims[~claims["group"].isin(RIVALS_ALONE)]
    shares = (claims["verdict"] == HOLDS).groupby(claims["claim"]).mean()
    always = (shares == 1).sum()
    never = (shares == 0).sum()
    n_seeds = claims["seed"].nunique()
    return (
        f"Of the claims for LSMM, {always} hold in direction under each of our {n_seeds} stored seeds, "
        f"{len(shares) - always - never} under some and {never} under none."
    )


def wavering_claims(claims: pd.DataFrame) -> list[str]:
    """A sentence for each claim whose direction depends on the seed."""
    return [
        f"“{claim}” holds under {held} of {len(runs)} seeds."
        for claim, runs in claims.groupby("claim", sort=False)
        if 0 < (held := (runs["verdict"] == HOLDS).sum()) < len(runs)
    ]


def range_text(runs: pd.DataFrame) -> str:
    """Of one claim's figure over the seeds, without its unit."""
    digits = 1 if runs["unit"].iloc[0].startswith("%") else 3
    lowest, highest = (f"{figure:.{digits}f}" for figure in (runs["figure"].min(), runs["figure"].max()))
    return lowest if lowest == highest else f"{lowest}\N{EN DASH}{highest}"


def _row(runs: pd.DataFrame) -> Row:
    first = runs.iloc[0]
    size = _count(runs["size"] == AS_CLAIMED) if (runs["size"] != "").any() else MISSING
    direction = _count(runs["verdict"] == HOLDS)
    return [first["claim"], direction, size, first["published"], range_text(runs) + first["unit"]]


def _count(held: pd.Series) -> Cell:
    return Cell(f"{held.sum()} of {len(held)}", tone="good" if held.all() else "" if held.any() else "bad")
