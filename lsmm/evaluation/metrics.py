"""Scoring predictions by built-in metrics and by a user's own. One that no row or label defines is NaN."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Labels, Matrix, MatrixLike
from lsmm._support.entries import resolve
from lsmm._support.validation import check_labels
from lsmm.datasets.messages import listed
from lsmm.errors import InputError
from lsmm.evaluation.measures import label_aucs, label_counts, ratio, row_values
from lsmm.evaluation.metric_names import BUILT_IN, METRICS, Metric, built_in_metric

MetricFunction = Callable[[Labels, Matrix, Labels], float]
# A built-in metric's name, a function, or a function's import path.
MetricSpec = str | MetricFunction
_HOW_TO_WRITE_ONE = "A metric is a function of (Y, scores, predictions), each rows x labels, that returns one number."


class FoundMetric(NamedTuple):
    name: str
    title: str
    higher_is_better: bool
    function: MetricFunction
    built_in: bool

    @property
    def heading(self) -> str:
        return Metric(self.title, self.higher_is_better).heading


def _mean(values: NDArray[np.float64]) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else float("nan")


def _f1(Y: Labels, predictions: Labels, pooled: bool) -> float:
    found, false_alarms, missed, _ = (
        each.sum(keepdims=True) if pooled else each for each in label_counts(Y, predictions)
    )
    return _mean(ratio(2 * found, 2 * found + false_alarms + missed))


def _hamming_loss(Y: Labels, scores: Matrix, predictions: Labels) -> float:
    found, false_alarms, missed, rest = (each.sum() for each in label_counts(Y, predictions))
    return float(ratio(false_alarms + missed, found + false_alarms + missed + rest))


def average_precision(Y: Labels, scores: Matrix) -> float:
    return _mean(row_values(Y, scores, (Y == 1).view(np.int8), ["average_precision"])["average_precision"])


def macro_auc(Y: Labels, scores: Matrix) -> float:
    return _mean(label_aucs(Y, scores))


# The other built-in metrics are means over rows.
OVER_LABELS: dict[str, MetricFunction] = {
    "hamming_loss": _hamming_loss,
    "macro_f1": lambda Y, scores, predictions: _f1(Y, predictions, pooled=False),
    "micro_f1": lambda Y, scores, predictions: _f1(Y, predictions, pooled=True),
    "macro_auc": lambda Y, scores, predictions: macro_auc(Y, scores),
}


def _built_in_values(Y: Labels, scores: Matrix, predictions: Labels, names: Sequence[str]) -> dict[str, float]:
    by_row = row_values(Y, scores, predictions, [name for name in names if name not in OVER_LABELS])
    return {
        name: _mean(by_row[name]) if name in by_row else OVER_LABELS[name](Y, scores, predictions) for name in names
    }


def _built_in_value(name: str, Y: Labels, scores: Matrix, predictions: Labels) -> float:
    return _built_in_values(Y, scores, predictions, [name])[name]


def _own_value(name: str, function: MetricFunction, Y: Labels, scores: Matrix, predictions: Labels) -> float:
    try:
        # Copies, so that it can change nothing, and wide ones, since Y.T @ predictions would overflow 8 bits.
        value = function(Y.astype(np.result_type(Y, np.int64)), scores.copy(), predictions.astype(np.int64))
    except Exception as error:  # a user's function can raise anything
        raise InputError(f"The metric {name} failed ({type(error).__name__}: {error}). {_HOW_TO_WRITE_ONE}") from error
    if not isinstance(value, numbers.Real | np.bool_) or np.isinf(float(value)):
        shown = "infinity" if isinstance(value, numbers.Real) else f"a value of type {type(value).__name__}"
        raise InputError(f"The metric {name} returned {shown}. {_HOW_TO_WRITE_ONE} Return NaN where it is undefined.")
    return float(value)


def _imported(path: str) -> MetricFunction:
    if "." not in path:
        from difflib import get_close_matches

        close = get_close_matches(path.lower().replace("-", "_").replace("@", "_at_"), BUILT_IN, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(BUILT_IN)}."
        raise InputError(f"There is no metric {path!r}. {advice} For a function of your own, write module.function.")
    try:
        return resolve(path)
    except Exception as error:  # a user's module can raise anything
        raise InputError(
            f"The metric {path!r} cannot be imported ({type(error).__name__}: {error}). "
            "Write module.function, with the module installed or in the working folder."
        ) from None


def find_metric(spec: MetricSpec) -> FoundMetric:
    """A metric's name, title, direction and function. The function takes arrays that have been checked.

    A user's function may have the attributes `title` and `higher_is_better`. Without the latter, higher is better
    unless its name ends in "loss" or "error", which is scikit-learn's convention.
    """
    if isinstance(spec, str) and (known := built_in_metric(spec)):
        return FoundMetric(spec, known.title, known.higher_is_better, partial(_built_in_value, spec), built_in=True)
    function = _imported(spec) if isinstance(spec, str) else spec
    if not callable(function):
        raise InputError(f"The metric {spec!r} is neither a built-in name nor a function. {_HOW_TO_WRITE_ONE}")
    named = function.func if isinstance(function, partial) else function
    name = spec if isinstance(spec, str) else getattr(named, "__name__", type(named).__name__)
    higher_is_better = bool(getattr(function, "higher_is_better", not name.lower().endswith(("loss", "error"))))
    title = str(getattr(function, "title", name.rpartition(".")[2]))
    return FoundMetric(name, title, higher_is_better, partial(_own_value, name, function), built_in=False)


def find_metrics(specs: Iterable[MetricSpec] | MetricSpec) -> list[FoundMetric]:
    """Each metric once, in the order given."""
    given = list(specs) if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs]
    found: dict[str, tuple[MetricSpec, FoundMetric]] = {}
    for spec in given:
        metric = find_metric(spec)
        first_spec, _ = found.setdefault(metric.name, (spec, metric))
        if first_spec != spec:
            raise InputError(f"Two metrics are called {metric.name!r}. Give each function a name of its own.")
    return [metric for _, metric in found.values()]


def check_metric(spec: MetricSpec) -> FoundMetric:
    """Find a metric and try it on a small example, to refuse now what would fail after the fits."""
    metric, random = find_metric(spec), np.random.default_rng(0)
    scores = random.random((60, 12))
    Y = (random.random(scores.shape) < scores).astype(np.int8)
    metric.function(Y, scores, (scores > 0.5).astype(np.int8))
    return metric


def in_order_of(names: Sequence[object], table: MatrixLike, what: str) -> MatrixLike:
    """A DataFrame's label columns in the order of `names`. Without any name in common, they keep their positions."""
    wanted, own = list(map(str, names)), list(map(str, getattr(table, "columns", [])))
    if not set(wanted) & set(own):
        own = [name.removeprefix("score_") for name in own]  # as `lsmm predict` writes them
    if own == wanted or not set(wanted) & set(own):
        return table
    if sorted(own) != sorted(wanted) or len(set(own)) < len(own):
        odd = sorted(set(own) ^ set(wanted)) or [name for name in own if own.count(name) > 1]
        raise InputError(f"The columns of {what} do not match the labels: see {listed(odd)}. Give each label once.")
    return table.iloc[:, [own.index(name) for name in wanted]]  # type: ignore[union-attr]


def check_scored(Y: MatrixLike, scores: MatrixLike, predictions: MatrixLike) -> tuple[Labels, Matrix, Labels]:
    """True labels, finite scores and predicted labels as dense arrays of one shape."""
    names: Sequence[object] = next((each.columns for each in (Y, predictions) if hasattr(each, "columns")), [])
    scores, predictions = in_order_of(names, scores, "scores"), in_order_of(names, predictions, "predictions")
    truth, predicted = check_labels(Y, allow_unknown=True), check_labels(predictions, "predictions")
    values = np.asarray(sparse.csr_array(scores).toarray() if sparse.issparse(scores) else scores, dtype=np.float64)
    for name, array in (("scores", values), ("predictions", predicted)):
        if array.shape != truth.shape:
            raise InputError(f"Y has shape {truth.shape} but {name} has {array.shape}. Both must be rows x labels.")
    if not np.isfinite(values).all():
        row, label = np.argwhere(~np.isfinite(values))[0]
        shown = "NaN" if np.isnan(values[row, label]) else "infinity"
        raise InputError(f"scores[{row}, {label}] is {shown}. Give every label of every row a finite score.")
    return truth, values, predicted


def evaluate(
    Y: MatrixLike, scores: MatrixLike, predictions: MatrixLike, metrics: Iterable[MetricSpec] | None = None
) -> dict[str, float]:
    """Score predictions against the true labels.

    Parameters
    ----------
    Y : array-like or sparse matrix of shape (n_rows, n_labels)
        The true labels, as 0/1, booleans or -1/+1. NaN marks an unknown label, which no built-in metric counts:
        a row's labels are then ranked without it. The columns of DataFrames are matched by name.
    scores : array-like or sparse matrix of shape (n_rows, n_labels)
        Finite scores, higher for a likelier label.
    predictions : array-like or sparse matrix of shape (n_rows, n_labels)
        The predicted labels.
    metrics : list of str or callable, optional
        Built-in names, functions of ``(Y, scores, predictions)`` that return a number, or import paths of such
        functions. The default is the first six below, which are the metrics of the LSMM paper.

    Returns
    -------
    dict of str to float
        Each metric's value, under its name, its import path or its function's name. An undefined value is NaN.

    Notes
    -----
    A row is called mixed if it has both a relevant and an irrelevant label. Some metrics average over mixed
    rows only, whereas scikit-learn counts all rows.

    - ``hamming_loss``: the share of wrong decisions.
    - ``ranking_loss``: the share of a mixed row's (relevant, irrelevant) pairs in the wrong order. A tie counts as
      wrong.
    - ``coverage``: (the worst rank of a relevant label - 1) / labels, over mixed rows. Tied labels all take the
      worst rank. Scikit-learn neither subtracts 1 nor divides by the number of labels.
    - ``average_precision``: the mean precision at the ranks of a mixed row's relevant labels, with ties as above.
    - ``macro_f1``: the mean F1 of the labels that are present or predicted at least once.
    - ``macro_auc``: the mean AUC of the labels with a positive and a negative row. A tie counts half.
    - ``micro_f1``: the F1 of all decisions together.
    - ``example_f1``: the mean F1 of the rows with a true or a predicted label.
    - ``subset_accuracy``: the share of rows with every decision right.
    - ``brier``: the mean squared error of the scores. It is NaN unless they all lie between 0 and 1.
    - ``one_error``: the share of mixed rows whose top label is irrelevant.
    - ``precision_at_K``, for any K: the relevant labels among a row's top K, divided by K.
    - ``ndcg_at_K``: the normalised discounted cumulative gain of a row's top K.

    The last three metrics take the mean over all orders of tied labels, so the order of the columns never matters.
    In the last two, a row with no label counts as 0.

    Examples
    --------
    >>> Y = [[1, 0, 0], [0, 1, 1]]
    >>> scores = [[0.9, 0.6, 0.1], [0.2, 0.8, 0.4]]
    >>> predictions = [[1, 1, 0], [0, 1, 0]]
    >>> evaluate(Y, scores, predictions)["average_precision"]
    1.0
    >>> evaluate(Y, scores, predictions, metrics=["subset_accuracy", "precision_at_2"])
    {'subset_accuracy': 0.0, 'precision_at_2': 0.75}
    """
    wanted = find_metrics(METRICS if metrics is None else metrics)
    scored = check_scored(Y, scores, predictions)
    values = _built_in_values(*scored, [metric.name for metric in wanted if metric.built_in])
    return {metric.name: values[metric.name] if metric.built_in else metric.function(*scored) for metric in wanted}
