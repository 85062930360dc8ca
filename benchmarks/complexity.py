"""The time of one step of LSMM as the rows, the features and the labels grow. The paper's report plots it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks.common import best_times, show
from lsmm import LSMM
from lsmm._support.files import ROOT
from lsmm.papers.complexity import BASE, PUBLISHED_POWERS, powers
from lsmm.study.results import write_table

FILE = ROOT / "results" / "complexity" / "complexity.csv"
_SIZES = {"rows": (250, 500, 1000, 2000, 4000), "features": (32, 64, 128, 256, 512), "labels": (2, 4, 8, 16, 32)}
_LEARNERS: dict[str, dict[str, object]] = {
    "LSMM-SE": {},
    "LSMM-CL": {"partition": "cluster"},
    "LSMM-SE at full rank": {"n_components": "full"},
}
_FEW_STEPS, _MANY_STEPS = 3, 23


class _Fit(NamedTuple):
    learner: LSMM
    run: Callable[[], LSMM]


def fits(settings: dict[str, object], rows: int, features: int, labels: int) -> list[_Fit]:
    """A short fit and a long one, with their pairs and clusters found beforehand."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features))
    Y = X @ random.normal(size=(features, labels)) > np.sqrt(features) / 2
    learner = LSMM(max_iter=0, tol=0, n_jobs=1, verbose=False).set_params(**settings)
    pairs = learner.find_pairs(X, Y)
    clusters = learner.fit(X, Y, pairs=pairs).parts_[:, 0] if learner.partition == "cluster" else None
    learners = [clone(learner).set_params(max_iter=steps) for steps in (_FEW_STEPS, _MANY_STEPS)]
    return [_Fit(each, partial(each.fit, X, Y, pairs=pairs, clusters=clusters)) for each in learners]


def main() -> None:
    cases = [(learner, varied, size) for varied, sizes in _SIZES.items() for learner in _LEARNERS for size in sizes]
    timed = [fit for learner, varied, size in cases for fit in fits(_LEARNERS[learner], **BASE | {varied: size})]
    short, long = np.reshape(best_times(*(fit.run for fit in timed), repeats=3), (-1, 2)).T
    n_steps = np.diff(np.reshape([fit.learner.n_iter_ for fit in timed], (-1, 2))).ravel()
    # In the difference, the set-up of the two fits cancels out.
    times = pd.DataFrame(cases, columns=["learner", "varied", "size"]).assign(seconds=(long - short) / n_steps)
    for (varied, learner), power in powers(times).items():
        show(f"A step of {learner} against the {varied}", power, "as a power", f"published: {PUBLISHED_POWERS[varied]}")
    write_table(times, FILE)
    print(f"Wrote {FILE}")
