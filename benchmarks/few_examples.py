"""What labels' names and a sentence encoder add to AutoLSMM, from 100 and from 1,000 tagged texts.

Each shuffle takes 1,600 tagged rows, and tests on 600 of them. Every label that occurs in the 1,600 is given by name.
The baseline is the same fit with the labels numbered. The encoder's rows need the extra lsmm[encoders].
"""

import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.common import data_files
from lsmm import fit_model, load_dataset
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning
from lsmm.evaluation.metrics import average_precision
from lsmm.preparation.encoders import open_encoder

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
N_ROWS, N_TESTED = 1600, 600
_SEEDS = range(5)  # the method was developed on the shuffles from 100 on


def tagged_rows(name: str) -> Dataset:
    if name == "robotics":
        data = load_dataset(data_files(name), text=["title", "content"], tags="tags")
    else:
        train, _, _, names = data_files(name)
        data = load_dataset(train, header_row=0, text="column1", tags="column2", id="column3", label_names=names)
    return data.take(data.Y.any(axis=1))


def shuffled_rows(data: Dataset, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(len(data))[:N_ROWS]


def with_used_labels(data: Dataset) -> Dataset:
    used = np.flatnonzero(data.Y.any(axis=0))
    meanings = None if data.label_embeddings is None else data.label_embeddings[used]
    return replace(data, Y=data.Y[:, used], label_names=[data.label_names[i] for i in used], label_embeddings=meanings)


def _variants(data: Dataset) -> Iterator[tuple[str, Dataset]]:
    words = replace(data, embeddings=None, label_embeddings=None)
    yield "Numbered labels", replace(words, label_names=list(map(str, range(len(data.label_names)))))
    yield "Names", words
    if data.embeddings is not None:
        yield "Names and the encoder", data


def _measure(name: str) -> Iterator[dict[str, object]]:
    data = tagged_rows(name)
    shuffles = [shuffled_rows(data, seed) for seed in _SEEDS]
    needed = np.unique(shuffles)
    data = data.take(needed)
    if find_spec("sentence_transformers"):
        data = open_encoder(ENCODER).embed(data)
    for rows in shuffles:
        for variant, chosen in _variants(with_used_labels(data.take(np.searchsorted(needed, rows)))):
            for size in (100, 1000):
                train, test = chosen.take(slice(N_TESTED, N_TESTED + size)), chosen.take(slice(N_TESTED))
                started = time.process_time()
                model = fit_model(train)
                seconds, precision = time.process_time() - started, average_precision(test.Y, model.predict_proba(test))
                yield {"data": name, "rows": size, "variant": variant, "precision": precision, "seconds": seconds}


def main() -> None:
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        figures = pd.DataFrame([row for name in ("robotics", "goemotions") for row in _measure(name)])
    table = figures.pivot_table(["precision", "seconds"], "variant", ["data", "rows"], sort=False)
    print("Average precision", table["precision"].round(4).to_string(), sep="\n")
    ratios = table["seconds"] / table["seconds"].iloc[0]
    print("CPU time of a fit without the embedding, over the baseline's", ratios.round(2).to_string(), sep="\n")
