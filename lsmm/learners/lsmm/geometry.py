"""What every LSMM fit on the same rows shares, and the start and the preconditioner that follow from it."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsmm._support.arrays import Floats, Matrix
from lsmm.compiled.lanes import aligned_zeros
from lsmm.learners.lsmm.pairs import Pairs
from lsmm.neighbors.products import times
from lsmm.preparation.reduction import exact_directions

_SAMPLED_PAIRS = 2048
# Roughly the second derivative of a part's loss along a feature, for each unit of that feature's spread.
_CURVATURE = 4
# Features count as being in different units once the largest spread is this many times the median.
_MIXED_UNITS = 1000


def fingerprint(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@dataclass(frozen=True)
class PairedRows:
    made_for: tuple[object, ...]
    pairs: Pairs
    rows: Floats  # centred in float64, then cast to the working precision
    sampled_targets: NDArray[np.intp]  # 2 x pairs: anchors, and a target of each
    spread: Matrix  # each feature's mean squared difference over pairs
    _directions: dict[str, Matrix] = field(default_factory=dict)

    def inverse_curvature(self, n_parts: float, penalty: float) -> Matrix:
        """The diagonal preconditioner of a map whose loss weighs as much as `n_parts` parts."""
        curvature = _CURVATURE * n_parts * self.spread + 2 * penalty
        return np.divide(1, curvature, out=np.zeros_like(curvature), where=curvature > 0)

    def leading_map(self, rank: int, inverse_curvature: Matrix, median: float) -> Matrix:
        """The leading directions of the rows, scaled to that median squared target distance.

        In mixed units those would be a few large columns and nothing else, so the rows are preconditioned first.
        Otherwise they are not, as that would blow up faint directions, whose noise lingers in the fit.
        """
        varying = self.spread[self.spread > 0]
        mixed_units = len(varying) and varying.max() > _MIXED_UNITS * np.median(varying)
        weights = np.sqrt(inverse_curvature) if mixed_units else np.ones_like(self.spread)
        directions = self._leading_directions(rank, weights)
        leading = weights[:, None] * directions
        anchors, targets = (self.rows[rows] * weights for rows in self.sampled_targets)
        distances = (times(anchors - targets, directions) ** 2).sum(axis=1)
        distances = distances[distances > 0]  # duplicates say nothing about scale
        typical = np.median(distances) if len(distances) else (self.spread[:, None] * leading**2).sum()
        return leading * np.sqrt(median / typical) if typical > 0 else leading

    def _leading_directions(self, rank: int, weights: Matrix) -> Matrix:
        """Kept, since the fits of a grid mostly ask for the same ones."""
        key = fingerprint(np.array(rank), weights)
        if key not in self._directions:
            found, _ = exact_directions(self.rows * weights, np.zeros_like(weights), 1.0, rank)
            self._directions[key] = np.pad(found, [(0, 0), (0, rank - found.shape[1])])
        return self._directions[key]


def pair_rows(X: Matrix, pairs: Pairs, dtype: DTypeLike, made_for: tuple[object, ...]) -> PairedRows:
    rows = aligned_zeros(X.shape, dtype)
    # A constant column is centred on its own value, so that it becomes exactly 0.
    with np.errstate(over="ignore"):
        np.subtract(X, np.where(np.ptp(X, axis=0) > 0, X.mean(axis=0), X[0]), out=rows, casting="same_kind")
    overall = 2 * np.einsum("ij,ij->j", rows, rows, dtype=np.float64) / len(X)
    if not len(pairs.labels):
        return PairedRows(made_for, pairs, rows, np.empty((2, 0), np.intp), overall)

    # A fixed sample: it only steers the optimiser, and no fit should depend on a seed for that.
    generator = np.random.default_rng(0)
    bounds = (len(pairs.labels), len(X), pairs.target_lists.shape[1], pairs.imposters.shape[2])
    label, anchor, which_target, which_imposter = (generator.integers(n, size=_SAMPLED_PAIRS) for n in bounds)
    target = pairs.target_lists[pairs.target_list_of[label, anchor], which_target]
    spread = np.zeros(X.shape[1])
    for partner in (target, pairs.imposters[label, anchor, which_imposter]):
        differences = X[anchor] - X[partner]
        spread += np.einsum("ij,ij->j", differences, differences) / (2 * _SAMPLED_PAIRS)
    # The sample can miss a rare feature altogether.
    return PairedRows(made_for, pairs, rows, np.array([anchor, target]), np.maximum(spread, overall / 10))
