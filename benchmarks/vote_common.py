"""Data for VoteLSMM's benchmarks."""

import warnings

import numpy as np
from scipy import sparse

from benchmarks.auto_common import Split
from benchmarks.common import data_files
from lsmm import SoftKNN, VoteLSMM, load_dataset
from lsmm._support.validation import dense
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning
from lsmm.evaluation.splits import assign_folds

_WORDS_PER_LABEL, _LABELS_PER_TOPIC = 40, 20


def _load(files: str | list[str]) -> Dataset:
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return load_dataset(files)


def unseen_splits(name: str) -> list[Split]:
    """The raw features of one of the paper's sets in five folds, under a seed that the design did not use."""
    data = _load(data_files(name))
    X, Y = dense(data.X), data.Y[:, data.Y.any(axis=0)].astype(np.int8)
    folds = assign_folds(Y, 5, seed=2000)
    return [Split(X[folds != fold], Y[folds != fold], X[folds == fold], Y[folds == fold]) for fold in range(5)]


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
