"""Multi-label nearest-neighbour classification with learned distances.

The names below, those that `lsmm.hubness` exports, the estimators in `lsmm.methods` and the exceptions in
`lsmm.errors` are the public interface. All else is internal.

Names load on first use, because the workflow starts hundreds of short processes.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsmm.auto.estimator import AutoLSMM
    from lsmm.classifiers.brknn import BRKNN
    from lsmm.classifiers.mlknn import MLKNN
    from lsmm.classifiers.softknn import SoftKNN
    from lsmm.datasets.loading import load_dataset
    from lsmm.evaluation.metrics import evaluate
    from lsmm.learners.lsmm.estimator import LSMM
    from lsmm.learners.vote.estimator import VoteLSMM
    from lsmm.model.fitting import fit_model
    from lsmm.neighbors.spaces import Space
    from lsmm.preparation.features import FeaturePreparation
    from lsmm.reporting.label_picture import plot_label
    from lsmm.storage.model_file import load_model, save_model

__version__ = "0.4.0"
__all__ = [
    "BRKNN",
    "LSMM",
    "MLKNN",
    "AutoLSMM",
    "FeaturePreparation",
    "SoftKNN",
    "Space",
    "VoteLSMM",
    "evaluate",
    "fit_model",
    "load_dataset",
    "load_model",
    "plot_label",
    "save_model",
]

_HOMES = {
    "AutoLSMM": "lsmm.auto.estimator",
    "BRKNN": "lsmm.classifiers.brknn",
    "FeaturePreparation": "lsmm.preparation.features",
    "LSMM": "lsmm.learners.lsmm.estimator",
    "MLKNN": "lsmm.classifiers.mlknn",
    "SoftKNN": "lsmm.classifiers.softknn",
    "Space": "lsmm.neighbors.spaces",
    "VoteLSMM": "lsmm.learners.vote.estimator",
    "evaluate": "lsmm.evaluation.metrics",
    "fit_model": "lsmm.model.fitting",
    "load_dataset": "lsmm.datasets.loading",
    "load_model": "lsmm.storage.model_file",
    "plot_label": "lsmm.reporting.label_picture",
    "save_model": "lsmm.storage.model_file",
}


def __getattr__(name: str) -> Any:
    if name == "hubness":
        return import_module("lsmm.hubness")
    if name not in _HOMES:
        raise AttributeError(f"module 'lsmm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
