"""The paper's claims under several seeds, so that no verdict hangs on one deal of the folds."""

from collections.abc import Sequence

import pandas as pd

from lsmm.papers.claims import FAILS, HOLDS, judge_claims
from lsmm.reporting.study import Study, listed
from lsmm.reporting.table import Band, Cell, Row, Table


def seed_table(studies: Sequence[Study]) -> Table:
    """From runs of one study that differ in their seeds. It has the claims that they can test."""
    seeds = [study.provenance["config"]["seed"] for study in studies]
    claims = pd.concat([judge_claims(study).assign(seed=seed) for study, seed in zip(studies, seeds, strict=True)])
    rows: list[Row] = []
    for group, of_group in claims.groupby("group", sort=False):
        tested = [
            runs for _, runs in of_group.groupby("claim", sort=False) if runs["verdict"].isin([HOLDS, FAILS]).any()
        ]
        if tested:
            rows += [Band(group), *map(_row, tested)]
    caption = (
        f"The paper's claims under the seeds {listed(list(map(str, seeds)))}. Each seed deals its own hold-out and "
        "folds, and has its own searches. The rules and the figures are those of each run's own table of claims."
    )
    header = ["Claim", "Direction holds in", "Published", *(f"Seed {seed}" for seed in seeds)]
    return Table("claims", caption, header, rows, text_columns=2, data=claims)


def _row(runs: pd.DataFrame) -> Row:
    n_held = int((runs["verdict"] == HOLDS).sum())
    tone = "good" if n_held == len(runs) else "" if n_held else "bad"
    first = runs.iloc[0]
    return [first["claim"], Cell(f"{n_held} of {len(runs)}", tone=tone), first["published"], *runs["ours"]]
