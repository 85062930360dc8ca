"""How time grows with the rows and with the labels. 1 means in proportion."""

from benchmarks.common import best_times, show, timed
from benchmarks.evaluation import one_evaluation
from benchmarks.synthetic import arts_like
from lsmm import LSMM


def main() -> None:
    few, many = best_times(*(one_evaluation(*arts_like(n, 350, 26), "semantic", 2) for n in (5_000, 50_000)), repeats=3)
    show(
        "An evaluation's time a row, 50,000 rows against 5,000",
        many / few / 10,
        "times",
        f"{many:.2f} s and {few:.2f} s",
    )
    few, many = (timed(LSMM(max_iter=3, verbose=False).fit, *arts_like(10_000, 300, q))[0] for q in (100, 1000))
    show(
        "A three-step fit's time a label, 1,000 labels against 100",
        many / few / 10,
        "times",
        f"{many:.0f} s and {few:.1f} s",
    )
