"""SoftKNN with VoteLSMM on one thread: a fit against napkinXC's probabilistic label tree, and one row per call."""

from tempfile import TemporaryDirectory

import numpy as np
from napkinxc.models import PLT
from scipy import sparse

from benchmarks.common import best_times, data_files, show
from lsmm import SoftKNN, VoteLSMM, load_dataset


def _compare(name: str, repeats: int) -> None:
    train, test = (load_dataset([file for file in data_files(name) if part in file]) for part in ("-train.", "-test."))
    model = SoftKNN(metric=VoteLSMM(n_jobs=1, verbose=False), n_jobs=1)
    model.fit(train.X[:40], train.Y[:40])  # loads the compiled code
    rows, labels = sparse.csr_matrix(train.X, dtype=np.float32), [np.flatnonzero(row).tolist() for row in train.Y]
    with TemporaryDirectory() as folder:
        fits = (lambda: model.fit(train.X, train.Y), lambda: PLT(folder, threads=1).fit(rows, labels))
        ours, tree = best_times(*fits, repeats=repeats)
    show(f"A fit on {name}", ours / tree, "x napkinXC", f"{ours:.1f} s against {tree:.1f} s")
    one, many = best_times(lambda: model.predict_proba(test.X[:1]), lambda: model.predict_proba(test.X[:1000]))
    show(f"A call with one row of {name}", 100 * one / many, "% of 1,000 rows", f"{1000 * one:.1f} ms")


def main() -> None:
    _compare("bibtex", repeats=3)
    _compare("delicious", repeats=1)
