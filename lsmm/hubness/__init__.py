"""Measuring hubness, and reducing it by centring or by Laplacian kernels. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsmm.hubness.centering import UnitCentering
    from lsmm.hubness.classifier import SimilarityKNN
    from lsmm.hubness.laplacian import laplacian_kernels
    from lsmm.hubness.measures import Hubness, k_occurrence, measure_hubness
    from lsmm.hubness.similarities import similarity_matrix

__all__ = [
    "Hubness",
    "SimilarityKNN",
    "UnitCentering",
    "k_occurrence",
    "laplacian_kernels",
    "measure_hubness",
    "similarity_matrix",
]

_HOMES = {
    "Hubness": "measures",
    "SimilarityKNN": "classifier",
    "UnitCentering": "centering",
    "k_occurrence": "measures",
    "laplacian_kernels": "laplacian",
    "measure_hubness": "measures",
    "similarity_matrix": "similarities",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lsmm.hubness' has no attribute {name!r}")
    return getattr(import_module(f"lsmm.hubness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
