"""Checks on what users hand to an estimator. Past them, X is finite and Y is rows x labels in 0/1."""

import math
import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from lsmm._support import LARGEST_FEATURE
from lsmm._support.arrays import Features, Labels, Matrix, MatrixLike
from lsmm._support.memory import require_memory
from lsmm.errors import InputError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.utils import Tags

_FOR_TAGS = "For lists of tags, use scikit-learn's MultiLabelBinarizer."


def _unpacked(Y: sparse.sparray | sparse.spmatrix) -> np.ndarray:
    """Sound labels take one byte each, whatever type held them."""
    Y = Y.tocsr(copy=True)
    Y.sum_duplicates()
    require_memory(2 * math.prod(Y.shape), f"Holding labels of the shape {Y.shape}", "Use fewer rows or labels.")
    return (Y.astype(np.int8) if np.isin(Y.data, (0, 1)).all() else Y).toarray()


def check_labels(Y: MatrixLike, name: str = "Y", *, allow_unknown: bool = False) -> np.ndarray:
    """Labels given as 0/1, booleans or -1/+1, dense or sparse, as 0/1 in int8.

    With `allow_unknown`, labels that have NaN, None or pandas.NA in some cells come back as float64 with NaN there.
    """
    if Y is None:
        raise InputError(f"This estimator requires y to be passed, but the target y is None. Pass {name}.")
    if isinstance(Y, sparse.sparray | sparse.spmatrix):
        Y = _unpacked(Y)
    try:
        # pandas.NA has no number, but a DataFrame can say where it stands.
        labels = Y.to_numpy(object, na_value=np.nan) if _has_gaps(Y) else np.asarray(Y)  # type: ignore[union-attr]
    except ValueError:
        raise InputError(f"{name} must be rows x labels, but its rows differ in length. {_FOR_TAGS}") from None
    if labels.ndim != 2 or not labels.size:
        raise InputError(
            f"{name} must be rows x labels, but its shape is {labels.shape}. For one label use "
            f"{name}.reshape(-1, 1); for classes or lists of tags use scikit-learn's LabelBinarizer or "
            "MultiLabelBinarizer."
        )
    if labels.dtype.kind not in "biuf":
        try:
            labels = labels.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Unknown label type: {name} holds text ({error}). Use 0/1, booleans or -1/+1. " + _FOR_TAGS
            ) from None
    if labels.dtype.kind in "biu" and labels.min() >= 0 and labels.max() <= 1:
        return np.array(labels, np.int8, order="C")
    positive, unknown = labels == 1, np.isnan(labels)
    negative = -1 if (labels == -1).any() and not (labels == 0).any() else 0
    if (wrong := ~positive & ~unknown & (labels != negative)).any():
        row, column = np.argwhere(wrong)[0]
        shown = "infinity" if np.isinf(labels[row, column]) else labels[row, column]
        raise InputError(
            f"Unknown label type: {name}[{row}, {column}] is {shown}. Labels must be all 0/1, all booleans or "
            f"all -1/+1; continuous and multiclass labels are not supported. {_FOR_TAGS}"
        )
    if not unknown.any():
        return np.ascontiguousarray(positive, dtype=np.int8)
    if not allow_unknown:
        row, column = np.argwhere(unknown)[0]
        raise InputError(
            f"{name}[{row}, {column}] is NaN, and {unknown.sum():,} of {unknown.size:,} label cells are unknown. "
            "Only AutoLSMM learns from partly known labels. Use it, or fill in those cells, as "
            "`empty_labels=absent` does when a file is read."
        )
    return np.ascontiguousarray(np.where(unknown, np.nan, positive))


def _has_gaps(Y: object) -> bool:
    return hasattr(Y, "isna") and bool(np.asarray(Y.isna()).any())


def check_features(estimator: "BaseEstimator", X: MatrixLike, *, fitting: bool) -> Features:
    """A finite numeric array or CSR matrix, not copied without need. Records or checks the feature names."""
    from sklearn.utils.validation import validate_data

    kinds = [np.float64, np.float32, np.int64, np.int32, np.uint8, np.bool_]
    X = _with_fill_values(X) if hasattr(X, "columns") and hasattr(X, "iloc") else X
    # Prepared text needs no conversion, and for one row the search for one is a good part of the cost.
    is_ready = isinstance(X, sparse.csr_matrix) and X.dtype == np.float64 and all(X.shape)
    checks = {"accept_sparse": "csr", "dtype": kinds, "ensure_all_finite": False}
    X = validate_data(estimator, X, reset=fitting, skip_check_array=is_ready, **checks)
    if sparse.issparse(X) and not X.has_canonical_format:  # SciPy would sort the caller's arrays, maybe read-only
        X = X.copy()
        X.sum_duplicates()
    values = X.data if sparse.issparse(X) else X
    if values.size and not max(float(values.max()), -float(values.min())) <= LARGEST_FEATURE:
        place = np.argwhere(~(np.abs(values, dtype=np.float64) <= LARGEST_FEATURE))[0]
        value = values[tuple(place)]
        if sparse.issparse(X):
            place = np.array([np.searchsorted(X.indptr, place[0], side="right") - 1, X.indices[place[0]]])
        shown = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}, too large to square"
        raise InputError(
            f"X[{place[0]}, {place[1]}] is {shown}. Impute (scikit-learn's SimpleImputer), rescale or drop "
            "such values first."
        )
    return X


def _with_fill_values(frame: Any) -> Any:
    """scikit-learn would read the cells that a sparse DataFrame leaves out as 0, whatever they are."""
    fills = {str(getattr(kind, "fill_value", None)) for kind in frame.dtypes}  # pandas.NA cannot be compared
    return frame if "None" in fills or fills <= {"0", "0.0", "False"} else frame.sparse.to_dense()


def check_training_data(estimator: "BaseEstimator", X: MatrixLike, Y: MatrixLike) -> tuple[Features, Labels]:
    """Y may have unknown cells only if the estimator has the attribute `takes_unknown_labels = True`."""
    X = check_features(estimator, X, fitting=True)
    Y = check_labels(Y, allow_unknown=getattr(estimator, "takes_unknown_labels", False))
    if X.shape[0] != len(Y):
        advice = "Transpose Y" if X.shape[0] == Y.shape[1] else "Give each row its labels"
        raise InputError(f"X has {X.shape[0]} rows but Y has {len(Y)}. {advice}: Y must be rows x labels.")
    return X, Y


def dense(X: MatrixLike) -> Matrix:
    """X as a C-contiguous float64 array, if that fits in memory."""
    if isinstance(X, sparse.sparray | sparse.spmatrix):
        require_memory(
            16 * X.shape[0] * X.shape[1],
            f"Making {X.shape[0]:,} x {X.shape[1]:,} sparse features dense",
            "Reduce them first, as with scikit-learn's TruncatedSVD.",
        )
        X = X.toarray()
    return np.ascontiguousarray(X, dtype=np.float64)


def sparse_copy(X: Features) -> sparse.csr_array:
    """A float64 copy in which each non-zero value is stored once, in column order, and no zero is."""
    copy = sparse.csr_array(X, dtype=np.float64, copy=True)
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return copy


def check_integer(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name}={value!r} is not allowed. Use an integer of at least {least}.")


def check_number(name: str, value: object, *, zero_allowed: bool, most: float = math.inf) -> None:
    number = float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else np.nan
    if not np.isfinite(number) or not 0 <= number <= most or (number == 0 and not zero_allowed):
        limits = f"{'of at least' if zero_allowed else 'above'} 0" + f" and at most {most:,}" * (most < math.inf)
        raise InputError(f"{name}={value!r} is not allowed. Use a number {limits}.")


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if not np.isscalar(value) or value not in choices:
        raise InputError(f"{name}={value!r} is not allowed. Use {' or '.join(map(repr, choices))}.")


def needing_labels(tags: "Tags") -> "Tags":
    """Scikit-learn's tags of an estimator whose fit takes what `check_training_data` does."""
    tags.input_tags.sparse = tags.target_tags.required = tags.target_tags.multi_output = True
    tags.target_tags.single_output = False
    return tags


class Allowed(NamedTuple):
    """The values of a setting: `choices`, and the numbers of a `kind`, int or float, from 0 or above it."""

    kind: type | None = None
    zero: bool = False
    choices: tuple[object, ...] = ()


def check_settings(estimator: object, allowed: Mapping[str, Allowed]) -> None:
    for name, (kind, zero, choices) in allowed.items():
        value = getattr(estimator, name)
        if choices and (kind is None or not isinstance(value, numbers.Real)):
            check_choice(name, value, choices)
        elif kind is int:
            check_integer(name, value, 0 if zero else 1)
        else:
            check_number(name, value, zero_allowed=zero)
