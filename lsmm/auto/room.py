"""The memory that a fit of AutoLSMM takes, estimated before any of it is taken."""

from lsmm._support.arrays import Features
from lsmm._support.memory import require_memory
from lsmm.auto.folds import rows_to_score
from lsmm.auto.linear import LABELS_PER_BLOCK, MOST_UNSCREENED
from lsmm.auto.regression import ROWS_PER_KERNEL
from lsmm.preparation.scaling import is_mostly_empty


def require_room(X: Features, n_labels: int, n_measures: int, n_scored: int, n_threads: int, held: int = 0) -> None:
    """Refuse a fit that cannot end. `held` is how many bytes of the names' matches are in memory already."""
    n_rows, width = X.shape
    n_calibrating = rows_to_score(n_rows, n_labels)
    if is_mostly_empty(X):
        features = 64 * int((X != 0).sum())
        n_weights = min(width, MOST_UNSCREENED) if n_labels > LABELS_PER_BLOCK else width
    else:
        features = 32 * n_rows * width
        n_weights = width
    kernel = 16 * min(n_rows, ROWS_PER_KERNEL) ** 2
    linear = 60 * width * min(n_labels, LABELS_PER_BLOCK)
    calibration = (100 + 12 * n_measures) * n_labels * n_calibrating
    per_label = 80 * n_weights + (44 + 4 * n_measures) * n_rows + 32 * n_scored + 20 * n_calibrating
    require_memory(
        features + n_threads * max(kernel, linear, calibration) + n_labels * per_label - held,
        f"Fitting AutoLSMM on {n_rows:,} rows, {width:,} features and {n_labels:,} labels",
        "Use fewer features or labels, or `n_jobs=1`.",
    )
