"""Every method by its name. A new method is one class and one entry here; no rule changes.

A metric learner named L gives the methods BR-KNN-L, ML-KNN-L and SoftKNN-L. Estimators are named by import path, so
that reading this table loads none of them.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lsmm._support.entries import EUCLIDEAN, Entry, Grid, Kind, Settings, build, neighbor_classifier
from lsmm._support.suggestions import suggestion
from lsmm.errors import InputError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

# The other methods whose defaults adapt to the features' units get numbers from their grids.
_AS_PUBLISHED: dict[str, Settings] = {
    "COMMU": {"C": 10},
    **{name: {"unit": 1} for name in ("LJE", "ILIA", "LIFT", "RELIAB")},
}


def _lsmm(name: str, partition: str, use_global_map: bool) -> Entry:
    grid: Grid = {"lambda1": [0.1, 1, 10, 100, 1000], "lambda2": [0.001, 0.01, 0.1, 1, 10]}
    if not use_global_map:
        # The paper gives no grid here. The local maps do the global map's work too, so this spans both ranges.
        grid = {"lambda1": [0.001, 0.01, 0.1, 1, 10, 100, 1000]}
    fixed: Settings = {"partition": partition, "use_global_map": use_global_map}
    return Entry(
        name,
        "learner",
        "lsmm.learners.lsmm.estimator.LSMM",
        fixed,
        grid,
        path="lsmm.learners.lsmm.estimator.fit_apart",
        ablation=not use_global_map,
        revision=3,
    )


def _compared(name: str, kind: Kind, remark: str = "", revision: int = 1, **grid: list[object]) -> Entry:
    path = "lsmm.classifiers.staged.fit_path" if grid else None
    home = f"lsmm.methods.{name.lower()}.{name}"
    return Entry(name, kind, home, {}, grid, path, remark, revision=revision, as_published=_AS_PUBLISHED.get(name, {}))


def _peer(name: str, estimator: str, revision: int = 1, **grid: list[object]) -> Entry:
    path = "lsmm.classifiers.staged.fit_path" if grid else None
    home = f"lsmm.methods.general.{estimator}"
    return Entry(name, "classifier", home, {}, grid, path, raw_features=True, revision=revision)


ENTRIES = {
    entry.name: entry
    for entry in (
        Entry(EUCLIDEAN, "learner", None),
        # Centring would change no distance, and would fill sparse rows.
        Entry("Standardized", "learner", "sklearn.preprocessing.StandardScaler", {"with_mean": False}),
        _compared("LM", "learner", revision=2),
        _compared("LJE", "learner"),
        _compared("COMMU", "learner", "reconstructed", alpha=[0.2, 0.4, 0.6, 0.8], theta=[0.2, 0.4, 0.6, 0.8]),
        _compared(
            "LIMIC", "learner", "variant", revision=3, lambda1=[0.001, 0.1, 10, 1000], lambda2=[0.001, 0.1, 10, 1000]
        ),
        _compared("ILIA", "learner"),
        _compared("LIFT", "classifier"),
        _compared("RELIAB", "classifier", tau=[0.1, 0.2, 0.3, 0.4, 0.5], ranking_weight=[0.001, 0.01, 0.1, 1, 10]),
        _compared("WRAP", "classifier", "reconstructed", lambda1=list(range(11)), lambda2=list(range(11))),
        _compared("HOMI", "classifier", beta=[0.01, 0.1, 1, 10, 100], gamma=[0.01, 0.1, 1, 10, 100]),
        _lsmm("LSMM-SE", "semantic", True),
        _lsmm("LSMM-CL", "cluster", True),
        _lsmm("LSMM-SE-N", "semantic", False),
        _lsmm("LSMM-CL-N", "cluster", False),
        Entry(
            "VoteLSMM",
            "learner",
            "lsmm.learners.vote.estimator.VoteLSMM",
            raw_features=True,
            accepts_sparse=True,
            revision=2,
        ),
        Entry(
            "AutoLSMM",
            "classifier",
            "lsmm.auto.estimator.AutoLSMM",
            raw_features=True,
            accepts_sparse=True,
            reads_names=True,
            revision=3,
        ),
        _peer("Kernel-ridge", "KernelRidge"),
        _peer("Logistic", "Logistic", C=[1, 3, 10, 30, 100]),
        _peer("Extra-trees", "ExtraTrees", revision=2, rescale=[False, True], min_samples_leaf=[1, 3]),
        _peer("Classifier-chain", "ClassifierChain", C=[1, 3, 10, 30, 100]),
        _peer("Label-powerset", "LabelPowerset", C=[1, 3, 10, 30, 100]),
    )
}


def find_method(name: str, entries: Mapping[str, Entry] = ENTRIES) -> tuple[Entry, str | None]:
    """A method's entry and neighbour classifier."""
    methods = {method: (entry, on_top) for entry in entries.values() for method, on_top in entry.methods().items()}
    if name not in methods:
        raise InputError(f"There is no method {name!r}. {suggestion(name, methods)}")
    return methods[name]


def build_method(name: str, seed: int) -> "BaseEstimator":
    """A whole unfitted classifier by its method's name, at its defaults."""
    entry, on_top = find_method(name)
    estimator = build(entry, {}, seed)
    return neighbor_classifier(on_top, estimator, 10) if on_top else estimator
