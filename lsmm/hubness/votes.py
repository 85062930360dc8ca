"""Classes and the majority vote."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmm._support.arrays import Indices, Matrix
from lsmm.errors import InputError


def encode_classes(y: ArrayLike) -> tuple[NDArray[np.generic], NDArray[np.intp]]:
    """The sorted classes, and each row's place among them."""
    values = np.asarray(y)
    try:
        classes, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise InputError("Unknown label type: y mixes text, numbers or missing values. Use one kind.") from None
    if values.dtype.kind in "fO":
        for code, name in enumerate(classes.tolist()):
            if name is None or (isinstance(name, float) and not name.is_integer()):
                raise InputError(
                    f"Unknown label type: y[{np.argmax(codes == code)}] is {name}. Classes must be names or whole "
                    "numbers, not continuous, NaN or infinity."
                )
    return classes, codes


def vote_shares(neighbor_classes: Indices, n_classes: int) -> Matrix:
    """Queries x classes from queries x k, nearest first.

    Of classes that tie for the lead, the one with the nearest neighbour is ahead by one bit, so argmax decides.
    """
    n, k = neighbor_classes.shape
    queries, votes = np.arange(n), np.zeros((n, n_classes))
    np.add.at(votes, (queries[:, None], neighbor_classes), 1)
    shares = votes / k
    votes_of_neighbors_class = np.take_along_axis(votes, neighbor_classes, axis=1)
    winners = neighbor_classes[queries, votes_of_neighbors_class.argmax(axis=1)]
    behind = queries[shares.argmax(axis=1) != winners]
    shares[behind, winners[behind]] = np.nextafter(shares[behind, winners[behind]], 1)
    return shares
