"""What each of our departures from the LSMM paper and its authors' code changes, on arts and slashdot.

Each is undone alone, on the stored run's first fold and at the lambdas that its search chose. The authors' protocol has
folds of its own, so all ten of those are scored. The paper's report opens with the summary.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks.common import dataset, prepared_folds, scores_under
from lsmm import LSMM
from lsmm._support.arrays import Floats
from lsmm._support.files import REFERENCE, ROOT
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.splits import assign_folds
from lsmm.reporting.study import parsed
from lsmm.study.results import read_provenance, read_table, write_table

FILE = ROOT / "results" / "departures" / "departures.csv"
_METHOD = "BR-KNN-LSMM-SE"
_SETTINGS: dict[str, dict[str, object]] = {
    "none": {},
    "rank": {"n_components": "full"},
    "precision": {"dtype": "float64"},
    "start": {},
    "stopping": {"tol": 1e-5},
}
_Record = dict[str, object]


def as_searched(name: str) -> LSMM:
    fits = read_table(REFERENCE / "fits.csv")
    settings = fits.loc[(fits["dataset"] == name) & (fits["method"] == _METHOD), "settings"]
    return LSMM(verbose=False).set_params(**parsed(settings.iloc[0]))


def random_start(learner: LSMM, fold: Fold) -> tuple[Floats, Floats]:
    """A Gaussian global map under which the rows vary as much as under our own start."""
    ours = clone(learner).set_params(max_iter=0).fit(fold.X_train, fold.Y_train)
    noise = np.random.default_rng(0).normal(size=ours.global_map_.shape)
    wanted, found = ((fold.X_train @ each).var(axis=0).sum() for each in (ours.global_map_, noise))
    return noise * np.sqrt(wanted / found), ours.local_maps_


def undone_in_the_fit(name: str) -> Iterator[_Record]:
    numbers = read_table(REFERENCE / "folds.csv").query("dataset == @name")["fold"].to_numpy()
    fold = next(prepared_folds(name, numbers, read_provenance(REFERENCE)["seeds"][name], "0-0"))
    for undone, settings in _SETTINGS.items():
        learner = as_searched(name).set_params(**settings)
        start = random_start(learner, fold) if undone == "start" else None
        learner.fit(fold.X_train, fold.Y_train, initial_maps=start, factors=fold.factors)
        yield {"dataset": name, "method": _METHOD, "undone": undone, "fold": 0, **scores_under(learner, fold)}


def under_the_authors_protocol(name: str) -> Iterator[_Record]:
    """With no hold-out, a PCA of all rows, and without the rare labels."""
    seed = read_provenance(REFERENCE)["seeds"][name]
    numbers = assign_folds(dataset(name).Y, 10, 0, seed=seed)
    for number, fold in enumerate(prepared_folds(name, numbers, seed, "0-9", as_the_authors=True)):
        learner = as_searched(name).fit(fold.X_train, fold.Y_train, factors=fold.factors)
        for method, metric in {"BR-KNN": None, _METHOD: learner}.items():
            yield {
                "dataset": name,
                "method": method,
                "undone": "protocol",
                "fold": number,
                **scores_under(metric, fold),
            }


def main() -> None:
    records = [*undone_in_the_fit("arts"), *undone_in_the_fit("slashdot"), *under_the_authors_protocol("slashdot")]
    write_table(pd.DataFrame(records), FILE)
    print(f"Wrote {FILE}")
