"""100,000 sparse rows x 100,000 features x 4,000 labels: a fit, and the top 5 of 10,000 queries, on two threads.

A fit on a tenth of the rows shows how the time grows.
"""

import numpy as np
from scipy import sparse

from benchmarks.common import peak_gigabytes, show, timed
from lsmm import SoftKNN, VoteLSMM

_ROWS, _QUERIES = 100_000, 10_000
_WORDS_PER_LABEL, _LABELS_PER_TOPIC = 40, 20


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


def _fit(X: sparse.csr_array, Y: sparse.csr_array) -> SoftKNN:
    return SoftKNN(metric=VoteLSMM(n_jobs=2, verbose=False), n_jobs=2).fit(X, Y)


def main() -> None:
    X, Y = tagged_documents(_ROWS + _QUERIES)
    _fit(X[:40], Y[:40]).predict_proba(X[:1])  # loads the compiled code
    tenth = timed(_fit, X[: _ROWS // 10], Y[: _ROWS // 10])[0]
    fitting, model = timed(_fit, X[:_ROWS], Y[:_ROWS])
    asking, top = timed(lambda: np.argpartition(-model.predict_proba(X[_ROWS:]), range(5), axis=1)[:, :5])
    show("The fit and the queries", fitting + asking, "s", f"{fitting:.0f} s and {asking:.0f} s")
    show("The fit against one on a tenth of the rows", fitting / tenth, "times", f"{fitting:.0f} s and {tenth:.1f} s")
    show("Memory, with the data", peak_gigabytes(), "GB at peak")
    truth = Y[_ROWS:].toarray()
    hits, plain_hits = np.take_along_axis(truth, top, 1), truth[:, np.argsort(-model.frequencies_)[:5]]
    for k in (1, 5):
        detail = f"the commonest labels give {100 * plain_hits[:, :k].mean():.1f}"
        show(f"Precision at {k}", 100 * hits[:, :k].mean(), "%", detail)
