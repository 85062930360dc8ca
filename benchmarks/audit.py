"""How many of 30 false tags, planted in 600 rows, are among the top 30 of `lsmm audit`.

Each false tag is a label drawn evenly from those that a row lacks. It is added to the row's tags, or replaces one.
The baseline ranks the same held-out scores by their distance from the tags.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.common import data_files, show
from lsmm import fit_model, load_dataset
from lsmm._support.arrays import Indices
from lsmm.datasets.dataset import Dataset
from lsmm.evaluation.audit import find_suspects

ROWS, PLANTED, SEEDS = 600, 30, range(5)


def data_sets() -> Iterator[tuple[str, Dataset]]:
    for name, kind in {"medical": "words", "slashdot": "words", "scene": "images", "emotions": "music"}.items():
        yield f"{name} ({kind})", load_dataset(data_files(name))


def planted(data: Dataset, seed: int, replacing: bool) -> tuple[Dataset, Indices]:
    generator = np.random.default_rng(seed)
    sample = data.take(generator.permutation(len(data))[:ROWS])
    used = sample.Y.any(axis=0)
    rows = generator.choice(np.flatnonzero(sample.Y.any(axis=1) & ~sample.Y[:, used].all(axis=1)), PLANTED, False)
    for row in rows:
        false_tag = generator.choice(np.flatnonzero(used & (sample.Y[row] == 0)))
        if replacing:
            sample.Y[row, generator.choice(np.flatnonzero(sample.Y[row]))] = 0
        sample.Y[row, false_tag] = 1
    return sample, rows


def found(data: Dataset, rows: Indices) -> tuple[int, int]:
    scores = fit_model(data).held_out_scores(all_rows=True).scores
    audit = find_suspects(scores, data.Y, calibrated=True).rows
    baseline = np.argsort(-np.abs(scores - data.Y).max(axis=1))
    return int(np.isin(audit[:PLANTED], rows).sum()), int(np.isin(baseline[:PLANTED], rows).sum())


def main() -> None:
    for name, data in data_sets():
        for kind, replacing in (("added", False), ("replacing a tag", True)):
            audit, baseline = np.mean([found(*planted(data, seed, replacing)) for seed in SEEDS], axis=0)
            show(f"{name}: false tags {kind}", audit, f"of {PLANTED} found", f"baseline {baseline:.1f}")
