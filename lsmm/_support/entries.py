"""How a method is described and built. The table of methods is apart, so that adding one refits nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Kind: TypeAlias = Literal["learner", "classifier"]
# An estimator's arguments by name, and the values to try for each.
Settings: TypeAlias = dict[str, object]
Grid: TypeAlias = dict[str, list[object]]

EUCLIDEAN = "Euclidean"
# The two that the LSMM paper puts on top of every learner.
NEIGHBOR_CLASSIFIERS = {
    "BR-KNN": "lsmm.classifiers.brknn.BRKNN",
    "ML-KNN": "lsmm.classifiers.mlknn.MLKNN",
}
SOFT_KNN = "SoftKNN"


@dataclass(frozen=True)
class Entry:
    """What is trained once per fold: a metric learner, or a classifier that stands alone."""

    name: str
    kind: Kind
    estimator: str | None
    fixed: Settings = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)
    # Import path of a generator that gives the same fits of a grid as fitting point by point, but sooner.
    path: str | None = None
    # Shown beside the name in every table and figure, such as "reconstructed".
    remark: str = ""
    # Takes the features without the paper's PCA.
    raw_features: bool = False
    # Takes sparse features of any width without making them dense.
    accepts_sparse: bool = False
    # A learner whose own name stands for its method under SoftKNN too.
    soft_vote: bool = False
    # Replaces `path` under `warm_search`. It is faster still, but its fits are only close to those.
    warm_path: str | None = None
    # A learner that the paper runs under BR-KNN alone, to show what a part of it is worth.
    ablation: bool = False

    def methods(self) -> dict[str, str | None]:
        """The methods that the entry's name stands for, each with the neighbour classifier that it puts on top."""
        return self.all_methods() if self.soft_vote else self._named(NEIGHBOR_CLASSIFIERS)

    def all_methods(self) -> dict[str, str | None]:
        """Those, and the ones that have to be asked for by their own name."""
        return self._named([*NEIGHBOR_CLASSIFIERS, SOFT_KNN])

    def _named(self, classifiers: Iterable[str]) -> dict[str, str | None]:
        if self.kind == "classifier":
            return {self.name: None}
        suffix = "" if self.name == EUCLIDEAN else f"-{self.name}"
        return {classifier + suffix: classifier for classifier in classifiers}


def resolve(import_path: str) -> Any:
    module, _, name = import_path.rpartition(".")
    return getattr(import_module(module), name)


def build(entry: Entry, settings: Mapping[str, object], seed: int) -> "BaseEstimator | None":
    """The entry's unfitted estimator (None for Euclidean), seeded unless the settings say otherwise."""
    if entry.estimator is None:
        return None
    chosen = {**entry.fixed, **settings}
    estimator = resolve(entry.estimator)(**{name: value for name, value in chosen.items() if "__" not in name})
    seeds = {name: seed for name in estimator.get_params() if name.split("__")[-1] == "random_state"}
    return estimator.set_params(**{**seeds, **chosen})


def neighbor_classifier(name: str, metric: object, n_neighbors: int) -> "BaseEstimator":
    """BR-KNN or ML-KNN with that many neighbours, or SoftKNN, which keeps its own far larger number."""
    if name == SOFT_KNN:
        return resolve("lsmm.classifiers.softknn.SoftKNN")(metric=metric)
    return resolve(NEIGHBOR_CLASSIFIERS[name])(n_neighbors, metric=metric)
