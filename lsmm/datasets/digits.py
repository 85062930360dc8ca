"""Two multi-label tasks that need no download, from the 8 x 8 digits in scikit-learn (Alpaydin and Kaynak)."""

import numpy as np
from sklearn.datasets import load_digits

from lsmm.datasets.dataset import Dataset

DIGITS_WITH_LABEL = {
    "even": (0, 2, 4, 6, 8),
    "prime": (2, 3, 5, 7),
    "five or more": (5, 6, 7, 8, 9),
    "multiple of three": (0, 3, 6, 9),
    "square": (0, 1, 4, 9),
    "closed loop": (0, 6, 8, 9),
}


def digits_task() -> Dataset:
    """One image a row, with labels derived from its class."""
    digits = load_digits()
    Y = np.column_stack([np.isin(digits.target, members) for members in DIGITS_WITH_LABEL.values()])
    return Dataset(X=digits.data, Y=Y, feature_names=digits.feature_names, label_names=list(DIGITS_WITH_LABEL))


def digit_pairs() -> Dataset:
    """Two images laid over each other, the darker pixel winning, with their digits as labels.

    No image is used twice, so no test row shares one with a training row. A pair of equal digits has one label.
    """
    digits = load_digits()
    # Unlike the newer generators, this one is promised to give the same order in every release of NumPy.
    order = np.random.RandomState(0).permutation(len(digits.target))
    pairs = order[: len(order) // 2 * 2].reshape(-1, 2)
    Y = np.column_stack([(digits.target[pairs] == digit).any(axis=1) for digit in digits.target_names])
    names = [str(digit) for digit in digits.target_names]
    return Dataset(X=digits.data[pairs].max(axis=1), Y=Y, feature_names=digits.feature_names, label_names=names)
