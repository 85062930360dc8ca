"""How a method is described and built. The table of methods is apart, so that adding one refits nothing."""

from collections.abc import Mapping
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
VOTES = {**NEIGHBOR_CLASSIFIERS, SOFT_KNN: "lsmm.classifiers.softknn.SoftKNN"}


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
    # Is given how well each label's name matches each row's text, if its `fit` takes that.
    reads_names: bool = False
    # A learner that the paper runs under BR-KNN alone, to show what a part of it is worth.
    ablation: bool = False
    # Raised whenever the same rows and settings come to give other scores, so that stored results are told apart.
    revision: int = 1
    # What a study sets unless its config does, where the estimator's own default adapts to the features' units.
    as_published: Settings = field(default_factory=dict)

    def methods(self) -> dict[str, str | None]:
        """The methods that the entry's name stands for, each with the neighbour classifier that it puts on top."""
        if self.kind == "classifier":
            return {self.name: None}
        suffix = "" if self.name == EUCLIDEAN else f"-{self.name}"
        return {classifier + suffix: classifier for classifier in VOTES}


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
        return resolve(VOTES[name])(metric=metric)
    return resolve(VOTES[name])(n_neighbors, metric=metric)
