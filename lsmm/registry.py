"""Every method by its name. A new method is one class and one entry here; no rule changes.

A metric learner named L gives the methods BR-KNN-L and ML-KNN-L. Estimators are named by import path, so that
reading this table loads none of them.
"""

from dataclasses import dataclass, field
from difflib import get_close_matches
from importlib import import_module
from typing import Any

from lsmm.errors import InputError

EUCLIDEAN = "Euclidean"
NEIGHBOR_CLASSIFIERS = {
    "BR-KNN": "lsmm.classifiers.brknn.BRKNN",
    "ML-KNN": "lsmm.classifiers.mlknn.MLKNN",
}


@dataclass(frozen=True)
class Entry:
    """What is trained once a fold: a metric learner, or a classifier that stands alone."""

    name: str
    kind: str  # "learner" or "classifier"
    estimator: str | None
    fixed: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    # Import path of a generator that fits a grid faster than point by point, like `fit_path`.
    path: str | None = None
    # Shown beside the name in every table and figure, such as "reconstructed".
    remark: str = ""

    def methods(self) -> dict[str, str | None]:
        """Each method's name, with the neighbour classifier that it puts on top of this entry."""
        if self.kind == "classifier":
            return {self.name: None}
        suffix = "" if self.name == EUCLIDEAN else f"-{self.name}"
        return {classifier + suffix: classifier for classifier in NEIGHBOR_CLASSIFIERS}


def _lsmm(name: str, partition: str, use_global_map: bool) -> Entry:
    grid: dict[str, list[Any]] = {"lambda1": [0.1, 1, 10, 100, 1000]}
    if use_global_map:
        grid["lambda2"] = [0.001, 0.01, 0.1, 1, 10]
    fixed = {"partition": partition, "use_global_map": use_global_map}
    return Entry(name, "learner", "lsmm.learners.lsmm.LSMM", fixed, grid, "lsmm.learners.penalty_path.fit_path")


ENTRIES = {
    entry.name: entry
    for entry in (
        Entry(EUCLIDEAN, "learner", None),
        _lsmm("LSMM-SE", "semantic", True),
        _lsmm("LSMM-CL", "cluster", True),
        _lsmm("LSMM-SE-N", "semantic", False),
        _lsmm("LSMM-CL-N", "cluster", False),
    )
}


def suggestion(name: str, known: Any) -> str:
    """The end of a message about an unknown name."""
    by_lower_case = {str(each).lower(): each for each in known}
    close = get_close_matches(str(name).lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[close[0]]!r}?" if close else f"Choose from {', '.join(known)}."


def find_method(name: str, entries: dict[str, Entry] = ENTRIES) -> tuple[Entry, str | None]:
    """A method's entry and neighbour classifier."""
    methods = {method: (entry, on_top) for entry in entries.values() for method, on_top in entry.methods().items()}
    if name not in methods:
        raise InputError(f"There is no method {name!r}. {suggestion(name, methods)}")
    return methods[name]


def resolve(import_path: str) -> Any:
    module, _, name = import_path.rpartition(".")
    return getattr(import_module(module), name)


def build(entry: Entry, settings: dict[str, Any], seed: int) -> Any:
    """The entry's unfitted estimator (None for Euclidean), seeded unless the settings say otherwise."""
    if entry.estimator is None:
        return None
    chosen = {**entry.fixed, **settings}
    estimator = resolve(entry.estimator)(**{name: value for name, value in chosen.items() if "__" not in name})
    seeds = {name: seed for name in estimator.get_params() if name.split("__")[-1] == "random_state"}
    return estimator.set_params(**{**seeds, **chosen})


def build_method(name: str, settings: dict[str, Any], seed: int, n_neighbors: int = 10) -> Any:
    """A whole unfitted classifier by its method's name; `settings` go to its entry."""
    entry, on_top = find_method(name)
    estimator = build(entry, settings, seed)
    return resolve(NEIGHBOR_CLASSIFIERS[on_top])(n_neighbors, metric=estimator) if on_top else estimator
