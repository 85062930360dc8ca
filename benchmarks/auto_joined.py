"""AutoLSMM on words joined with 384 dense columns, against the sum of the two apart."""

import time

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.common import show
from benchmarks.text_fit import generate
from lsmm import AutoLSMM
from lsmm._support.arrays import Features, Labels

_ROWS, _COLUMNS = 4000, 384


def _cpu_seconds(X: Features, Y: Labels) -> float:
    started = time.process_time()
    AutoLSMM(verbose=False).fit(X, Y)
    return time.process_time() - started


def main() -> None:
    texts, Y = generate(_ROWS)
    words, generator = TfidfVectorizer(min_df=2).fit_transform(texts), np.random.default_rng(0)
    embeddings = Y @ generator.normal(size=(Y.shape[1], _COLUMNS)) + 8 * generator.normal(size=(_ROWS, _COLUMNS))
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    joined = sparse.hstack([words, embeddings], "csr")
    for X in joined, embeddings:
        _cpu_seconds(X[:1000], Y[:1000])  # loads the compiled code
    of_words, of_dense, of_both = (_cpu_seconds(X, Y) for X in (words, embeddings, joined))
    detail = f"{of_both:.1f} s of CPU time against {of_words:.1f} s and {of_dense:.1f} s"
    show(f"Words and dense columns of {_ROWS:,} rows", of_both / (of_words + of_dense), "x the sum", detail)
