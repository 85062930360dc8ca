"""A multi-label task that needs no download."""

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
    """The 8 x 8 digits that ship in scikit-learn (Alpaydin and Kaynak), with labels derived from their class."""
    digits = load_digits()
    Y = np.column_stack([np.isin(digits.target, members) for members in DIGITS_WITH_LABEL.values()])
    return Dataset(X=digits.data, Y=Y, feature_names=digits.feature_names, label_names=list(DIGITS_WITH_LABEL))
