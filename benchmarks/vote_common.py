"""Data for VoteLSMM's benchmarks."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.auto_common import Split
from benchmarks.common import data_files
from lsmm import SoftKNN, VoteLSMM, load_dataset
from lsmm._support.locations import ROOT
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning
from lsmm.evaluation.splits import HELD_OUT

_WORDS_PER_LABEL, _LABELS_PER_TOPIC = 40, 20


def _load(files: str | list[str]) -> Dataset:
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return load_dataset(files)


def paper_splits(name: str) -> Iterator[Split]:
    """The raw features of one of the paper's sets, in the ten folds of the reference study. Its hold-out is unused."""
    data = _load(data_files(name))
    table = pd.read_csv(ROOT / "results/reference/folds.csv")
    folds = table[table.dataset == name].sort_values("row").fold.to_numpy()
    Y = data.Y[:, data.Y.any(axis=0)]
    for fold in range(10):
        train, test = np.flatnonzero((folds != fold) & (folds != HELD_OUT)), np.flatnonzero(folds == fold)
        yield Split(data.X[train], Y[train], data.X[test], Y[test])


def given_split(name: str) -> Split:
    """Mulan's split of Bibtex or Delicious."""
    train, test = (_load(next(file for file in data_files(name) if part in file)) for part in ("-train.", "-test."))
    return Split(train.X, train.Y, test.X, test.Y)


def tagged_documents(
    n_rows: int, n_features: int = 100_000, n_labels: int = 4000, seed: int = 0
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Word counts and labels, both with long tails. A row has about 3 labels, mostly from one topic.

    It has 60 words. A sixth of them come from its labels' own lists, and the rest say nothing of the labels.
    """
    generator = np.random.default_rng(seed)

    def long_tailed(n_values: int, size: int) -> np.ndarray:
        weights = 1 / (10 + np.arange(n_values))
        return generator.choice(n_values, size, p=weights / weights.sum())

    own_words = generator.integers(n_features, size=(n_labels, _WORDS_PER_LABEL))
    n_topics, counts = n_labels // _LABELS_PER_TOPIC, 1 + generator.poisson(2.3, n_rows)
    topics = np.repeat(long_tailed(n_topics, n_rows), counts)
    topics = np.where(generator.random(len(topics)) < 0.8, topics, long_tailed(n_topics, len(topics)))
    labels = topics * _LABELS_PER_TOPIC + long_tailed(_LABELS_PER_TOPIC, len(topics))
    label_rows = np.repeat(np.arange(n_rows), counts)
    Y = sparse.csr_array((np.ones(len(labels), bool), (label_rows, labels)), (n_rows, n_labels))

    word_rows = np.repeat(np.arange(n_rows), 60)
    source = labels[(np.cumsum(counts) - counts)[word_rows] + generator.integers(counts[word_rows])]
    telling = own_words[source, long_tailed(_WORDS_PER_LABEL, len(source))]
    words = np.where(generator.random(len(source)) < 1 / 6, telling, long_tailed(n_features, len(source)))
    return sparse.csr_array((np.ones(len(words)), (word_rows, words)), (n_rows, n_features)), Y


def voting_model(n_jobs: int | None = None) -> SoftKNN:
    return SoftKNN(metric=VoteLSMM(n_jobs=n_jobs, verbose=False), n_jobs=n_jobs)


def load_compiled_code() -> None:
    X, Y = tagged_documents(40, 500, 20)
    voting_model().fit(X, Y).predict_proba(X)
