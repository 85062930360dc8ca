"""The cost of finding near copies among ten times the texts, and how many planted ones are found."""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.common import best_times, show
from lsmm.evaluation.near_copies import near_copies

_VOCABULARY = 50_000


def texts(n_rows: int, length: int) -> sparse.csr_array:
    """Words by Zipf's law. Each row of the last tenth is one of the first with one word in thirteen changed."""
    generator = np.random.default_rng(0)
    chances = 1 / np.arange(1, _VOCABULARY + 1)
    words = generator.choice(_VOCABULARY, (n_rows, length), p=chances / chances.sum())
    words[-n_rows // 10 :, length // 13 :] = words[: n_rows // 10, length // 13 :]
    return sparse.csr_array((np.ones(words.size), (np.repeat(np.arange(n_rows), length), words.ravel())))


def main() -> None:
    for length in (13, 130):
        few, many = texts(10_000, length), texts(100_000, length)
        short, long = best_times(partial(near_copies, few), partial(near_copies, many), repeats=2)
        groups = near_copies(many)
        found = np.mean(groups[:10_000] == groups[-10_000:])
        detail = f"{long:.1f} s against {short:.2f} s, and {found:.1%} of the copies found"
        show(f"100,000 texts of {length} words, over 10,000", long / short, "times", detail)
