"""How VoteLSMM scales its rows. Sparse ones stay sparse."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices, Matrix
from lsmm._support.stored import Stored
from lsmm._support.validation import dense, sparse_copy
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.neighbors.products import FloatRows, compacted, inner_products, squared_lengths
from lsmm.preparation.scaling import Scaling, filled_share, fit_scaling, scaled_rows, suitable_kinds
from lsmm.preparation.unit_length import unit_rows

_TRIAL_ROWS, _TRIAL_LABELS = 800, 100
_TRIAL_SHARPNESS, _TRIAL_RIDGE = 0.5, 0.2
# A small sample undervalues rare words. So on sparse rows, doing without idf or unit length must gain this much.
_HANDICAP = 1.01


def working_rows(X: Features) -> FloatRows:
    """Sparse unless over half of the cells are filled. The values decide, so the format given changes no result."""
    return dense(X) if filled_share(X) > 0.5 else sparse_copy(X)


@dataclass(frozen=True)
class RowScaling:
    """A scaling of the features, of which `columns` are kept. Then `centre` is subtracted from those.

    Dense rows are centred already. Of sparse rows, only the columns that are mostly filled have a centre.
    """

    features: Scaling
    columns: Annotated[Indices, Stored("columns", below="features", ascending=True)]
    centre: Annotated[Matrix, Stored("columns")]
    unit_length: bool

    def __call__(self, X: Features) -> FloatRows:
        rows = scaled_rows(X, self.features).values[:, self.columns]
        if not sparse.issparse(rows):
            rows = np.ascontiguousarray(rows)
        elif self.centre.any():
            rows = rows - sparse.csr_array(np.ones((rows.shape[0], 1))) @ sparse.csr_array(self.centre[None])
        return unit_rows(rows) if self.unit_length else rows


def mostly_filled(rows: sparse.csr_array) -> NDArray[np.bool_]:
    return np.bincount(rows.indices, minlength=rows.shape[1]) > rows.shape[0] / 2


def fit_row_scaling(X: FloatRows, kind: str, unit_length: bool) -> RowScaling:
    features = fit_scaling(X, kind, unit_length=False)
    if not isinstance(X, sparse.csr_array):
        return RowScaling(features, np.arange(X.shape[1]), np.zeros(X.shape[1]), unit_length)
    # Hashed features leave most columns empty, and each column costs a row of the maps.
    columns = compacted(X, n_always=1)[1]
    rows = scaled_rows(X, features).values[:, columns]
    return RowScaling(features, columns, np.where(mostly_filled(rows), rows.mean(axis=0), 0), unit_length)


def _left_out_error(rows: FloatRows, targets: Matrix) -> float:
    rows = rows.astype(np.float32)
    squares = squared_lengths(rows)
    products = inner_products(rows, rows) if sparse.issparse(rows) else rows @ rows.T
    distances = np.maximum(squares[:, None] + squares - 2 * products, 0)
    solution = solve_ridge(heavy_tailed_kernel(distances, _TRIAL_SHARPNESS), targets, _TRIAL_RIDGE, len(targets))
    return float(np.square(solution.left_out - targets).sum())


def choose_row_scaling(X: FloatRows, labels: sparse.csr_array, order: Indices) -> RowScaling:
    """The scaling under which kernel ridge best predicts the first rows of `order`, each left out in turn."""
    sample = order[:_TRIAL_ROWS]
    commonest = np.argsort(-labels.sum(axis=0), kind="stable")[:_TRIAL_LABELS]
    targets = labels[sample][:, commonest].toarray()
    targets -= targets.mean(axis=0)
    scalings = [fit_row_scaling(X, kind, unit_length=False) for kind in suitable_kinds(X)]
    scalings = [replace(scaling, unit_length=True) for scaling in scalings] + scalings

    def error(scaling: RowScaling) -> float:
        departures = (scaling.features.kind != "idf") + (not scaling.unit_length) if sparse.issparse(X) else 0
        return _left_out_error(scaling(X[sample]), targets) * _HANDICAP**departures

    return min(scalings, key=error)
