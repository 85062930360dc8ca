"""How a method is described and built. The table of methods is apart, so that adding one refits nothing."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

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
    # Takes the features without the paper's PCA.
    raw_features: bool = False

    def methods(self) -> dict[str, str | None]:
        """Each method's name, with the neighbour classifier that it puts on top of this entry."""
        if self.kind == "classifier":
            return {self.name: None}
        suffix = "" if self.name == EUCLIDEAN else f"-{self.name}"
        return {classifier + suffix: classifier for classifier in NEIGHBOR_CLASSIFIERS}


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
