"""How many of 30 false tags, planted in 600 rows, are among the top 30 of `lsmm audit`.

Each false tag is drawn evenly from the labels that its row lacks. It is added to the row's tags, or replaces one.
The baseline ranks the same held-out scores by their distance from the tags.
"""

import io
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import data_files, show
from lsmm import cli, load_dataset
from lsmm._support.arrays import Indices, Labels
from lsmm._support.validation import dense
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning

ROWS, PLANTED, SEEDS = 600, 30, range(5)


def data_sets() -> Iterator[tuple[str, Dataset]]:
    yield "R52 (text)", load_dataset(data_files("r52")[1], header_row=0, tags="column1", text="column2")
    yield "GoEmotions (text)", load_dataset(data_files("goemotions")[1], header_row=0, text="column1", tags="column2")
    for name, kind in {"medical": "words", "slashdot": "words", "scene": "images", "emotions": "music"}.items():
        yield f"{name} ({kind})", load_dataset(data_files(name))


def planted(Y: Labels, generator: np.random.Generator, replacing: bool) -> tuple[Labels, Indices]:
    Y = Y[:, Y.any(axis=0)]
    rows = generator.choice(np.flatnonzero(Y.any(axis=1) & ~Y.all(axis=1)), PLANTED, replace=False)
    for row in rows:
        false_tag = generator.choice(np.flatnonzero(Y[row] == 0))
        if replacing:
            Y[row, generator.choice(np.flatnonzero(Y[row]))] = 0
        Y[row, false_tag] = 1
    return Y, rows


def table_of(*arguments: str) -> pd.DataFrame:
    with redirect_stdout(io.StringIO()) as table, redirect_stderr(io.StringIO()) as messages:
        if cli.main(arguments):
            raise SystemExit(messages.getvalue())
    return pd.read_csv(io.StringIO(table.getvalue()))


def found(data: Dataset, seed: int, replacing: bool, folder: Path) -> list[int]:
    """By the audit, and by the baseline."""
    generator = np.random.default_rng(seed)
    sample = data.take(generator.permutation(len(data))[:ROWS])
    Y, rows = planted(sample.Y, generator, replacing)
    if sample.texts:
        source = [str(folder / "rows.csv"), "--labels", "tag_*", "--text", "text"]
        pd.DataFrame(Y).add_prefix("tag_").assign(text=sample.texts.popitem()[1]).to_csv(source[0], index=False)
    else:
        source = [str(folder / "rows.npz")]
        np.savez(source[0], X=dense(sample.X), Y=Y)
    audit = table_of("audit", *source, "-o", "-")["row"] - 1
    scores = table_of("fit", *source, "-o", str(folder / "rows.lsmm"), "--held-out", "-").iloc[:, 2:].to_numpy()
    baseline = np.argsort(-np.abs(scores - Y).max(axis=1))
    return [int(np.isin(ranking[:PLANTED], rows).sum()) for ranking in (audit, baseline)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=DataWarning):
        for name, data in data_sets():
            for kind, replacing in (("added", False), ("replacing a tag", True)):
                audit, baseline = np.mean([found(data, seed, replacing, Path(folder)) for seed in SEEDS], axis=0)
                show(f"{name}: false tags {kind}", audit, f"of {PLANTED} found", f"baseline {baseline:.1f}")
