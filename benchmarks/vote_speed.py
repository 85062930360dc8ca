"""A whole fit of SoftKNN with VoteLSMM against napkinXC's probabilistic label tree, each on one thread."""

from tempfile import TemporaryDirectory

import numpy as np
from napkinxc.models import PLT
from scipy import sparse

from benchmarks.common import best_times, show
from benchmarks.vote_common import given_split, load_compiled_code, voting_model


def _compare(name: str, repeats: int) -> None:
    X, Y, _, _ = given_split(name)
    rows, labels = sparse.csr_matrix(X, dtype=np.float32), [np.flatnonzero(row).tolist() for row in Y]
    with TemporaryDirectory() as folder:
        fits = (lambda: voting_model(1).fit(X, Y), lambda: PLT(folder, threads=1).fit(rows, labels))
        ours, tree = best_times(*fits, repeats=repeats)
    show(f"A fit on {name}", ours / tree, "x napkinXC", f"{ours:.1f} s against {tree:.1f} s")


def main() -> None:
    load_compiled_code()
    _compare("bibtex", repeats=3)
    _compare("delicious", repeats=1)
