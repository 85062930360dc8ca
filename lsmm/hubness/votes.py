"""Classes and the majority vote."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsmm.errors import InputError


def encode_classes(y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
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


def vote_shares(neighbor_classes: NDArray[Any], n_classes: int) -> NDArray[np.float64]:
    """Queries x classes from queries x k, nearest first.

    Of classes that tie for the lead, the one with the nearest neighbour is ahead by one bit, so argmax decides.
    """
    n, k = neighbor_classes.shape
    queries, votes = np.arange(n), np.zeros((n, n_classes))
    np.add.at(votes, (queries[:, None], neighbor_classes), 1)
    shares = votes / k
    winners = neighbor_classes[queries, np.take_along_axis(votes, neighbor_classes, axis=1).argmax(axis=1)]
    behind = queries[shares.argmax(axis=1) != winners]
    shares[behind, winners[behind]] = np.nextafter(shares[behind, winners[behind]], 1)
    return shares
