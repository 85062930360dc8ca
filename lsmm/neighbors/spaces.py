"""The one interface between metric learners and whatever searches for neighbours.

A learner is either a transformer, whose `transform` gives one embedding for all labels, or it has
`spaces(X, Y)`, which says for the reference rows X and Y how each label measures distance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsmm._support.validation import dense
from lsmm.compiled.lanes import aligned_zeros, padded
from lsmm.compiled.products import project
from lsmm.errors import InputError


@dataclass(frozen=True)
class Space:
    """The distance from a query x to reference row j is |e(x) - e(x_j)|^2, with e = embeddings[parts[j]].

    Without embeddings it is Euclidean; without parts all rows use the first embedding.
    """

    labels: Sequence[int]
    embeddings: Sequence[Callable[[Any], Any]] = ()
    parts: NDArray[Any] | None = None


class LinearMap:
    """x -> x @ (the sum of the matrices), with zero columns added up to a whole vector.

    Equal rows give equal results. The sum is formed only while in use, as there may be thousands of maps.
    """

    def __init__(self, *matrices: NDArray[Any]) -> None:
        self.matrices = matrices

    def __call__(self, X: Any, rows: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """The image of X, or of X[rows] without copying those."""
        (n, d), rank = X.shape, self.matrices[0].shape[1]
        if d != len(self.matrices[0]):
            raise InputError(f"The metric was fitted on {len(self.matrices[0])} features, but X has {d}. Refit it.")
        matrix, Z = aligned_zeros((d, padded(rank)), np.float64), aligned_zeros((n, padded(rank)), np.float64)
        matrix[:, :rank] = sum(self.matrices)
        chosen = np.arange(n) if rows is None else rows
        project(dense(X), chosen.astype(np.int32), np.arange(d, dtype=np.int32), matrix, Z)
        return Z if rows is None else Z[rows]


def spaces_of(learner: Any, X: Any, Y: NDArray[Any]) -> list[Space]:
    """The spaces of a fitted learner, or the Euclidean one for None."""
    if learner is None:
        return [Space(range(Y.shape[1]))]
    if hasattr(learner, "spaces"):
        return learner.spaces(X, Y)
    return [Space(range(Y.shape[1]), [learner.transform])]
