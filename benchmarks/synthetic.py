"""Seeded data with the shape and label sparsity of arts after PCA."""

import numpy as np
from numpy.typing import NDArray

_EXTRA_LABELS_PER_ROW = 0.64


def arts_like(n_rows: int, n_features: int, n_labels: int, seed: int = 0) -> tuple[NDArray, NDArray]:
    """About 1.6 labels a row, a few common and most rare. Each label shifts its rows a little, amid noise."""
    generator = np.random.default_rng(seed)
    frequency = 1 / (2 + np.arange(n_labels))
    counts = 1 + generator.poisson(_EXTRA_LABELS_PER_ROW, n_rows)
    Y = np.zeros((n_rows, n_labels), np.int8)
    Y[np.repeat(np.arange(n_rows), counts), generator.choice(n_labels, counts.sum(), p=frequency / frequency.sum())] = 1
    X = generator.standard_normal((n_rows, n_features))
    X += Y @ generator.normal(0, 3 / np.sqrt(n_features), (n_labels, n_features))
    deviations = 1 / np.sqrt(10 + np.arange(n_features))
    X *= deviations / np.linalg.norm(deviations)
    return X, Y
