"""A picture of what a metric learner did for one label."""

import numbers
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Indices, Matrix, MatrixLike
from lsmm._support.validation import check_labels, dense
from lsmm.errors import InputError
from lsmm.neighbors.spaces import Learner, Space, spaces_of
from lsmm.reporting.canvas import COLORS, GREY, literal, panels, style

MOST_ROWS = 1000
MOST_PROBED = 1000  # features, those of the largest variance
PROBED_FROM = 8  # rows, since a learner need not be linear
FEATURES_SHOWN = 12
NEIGHBORS = 10
LONGEST_NAME = 28

Embed = Callable[[Features], Matrix]


def plot_label(
    learner: Learner, X: MatrixLike, Y: MatrixLike, label: int | str, feature_names: Sequence[str] | None = None
) -> Figure:
    """Draw the rows before and after a learned metric for one label, and the features that it stretches.

    Parameters
    ----------
    learner : estimator
        A fitted metric learner with `transform` or `spaces`, such as the `metric_` of a fitted classifier.
    X : array-like or sparse matrix of shape (n_rows, n_features)
        The rows to draw. The learner's own training rows flatter it, so prefer rows that it has not seen.
    Y : array-like or sparse matrix of shape (n_rows, n_labels)
        Their labels.
    label : int or str
        The label's column, or its name if Y is a data frame.
    feature_names : list of str, optional
        By default the columns of a data frame, or else their numbers.

    Returns
    -------
    matplotlib.figure.Figure
        The first two panels show the first two principal components of up to 1,000 rows. Below each stands the share
        of positives among a positive row's 10 nearest neighbours, found in all dimensions. The third panel shows the
        features whose share of the squared distance grew most, when each feature alone moves by its standard deviation.

    Notes
    -----
    Where a label has several maps, as in LSMM, the squared distance is their mean, weighted by the rows that each
    serves. So a row's own labels never decide where it is drawn.

    Examples
    --------
    >>> import numpy as np
    >>> from lsmm import LSMM
    >>> X = np.random.default_rng(0).normal(size=(120, 4))
    >>> Y = X[:, :2] > 0
    >>> figure = plot_label(LSMM().fit(X[:80], Y[:80]), X[80:], Y[80:], 1, feature_names=["a", "b", "c", "d"])
    >>> figure.axes[2].get_yticklabels()[0].get_text()
    'b'
    >>> figure.savefig("label.pdf")  # doctest: +SKIP
    """
    if not hasattr(learner, "spaces") and not hasattr(learner, "transform"):
        raise InputError(f"{type(learner).__name__} is not a metric learner. For a classifier, pass its metric_.")
    if hasattr(learner, "get_params"):
        check_is_fitted(learner)
    rows, labels = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=3), check_labels(Y)
    names = list(getattr(X, "columns", range(rows.shape[1])) if feature_names is None else feature_names)
    if rows.shape != (len(labels), len(names)):
        raise InputError(f"X has shape {rows.shape}, but Y has {len(labels)} rows and there are {len(names)} names.")
    column = _column(label, list(getattr(Y, "columns", [])), labels.shape[1])
    if labels[:, column].sum() < 2:
        raise InputError(f"The label {label!r} has fewer than two positive rows in Y. Pass more of them.")
    embed = _embedding(next(space for space in spaces_of(learner, rows, labels) if column in space.labels))
    drawn = _sample(labels[:, column] == 1)
    rows, positive = rows[drawn], labels[drawn, column] == 1
    with style():
        figure, (before, after, features) = panels(3, size=(3.3, 3.3))
        _draw_rows(before, dense(rows), positive, "Euclidean distance")
        _draw_rows(after, embed(rows), positive, f"After {type(learner).__name__}")
        _draw_features(features, rows, embed, [str(name) for name in names])
        figure.suptitle(literal(f"Label {label}"), fontweight="bold")
        figure.legend(*before.get_legend_handles_labels(), loc="outside upper left", ncols=2)
    return figure


def _column(label: int | str, names: list[str], n_labels: int) -> int:
    if isinstance(label, str) and label in names:
        return names.index(label)
    if isinstance(label, numbers.Integral) and 0 <= int(label) < n_labels:
        return int(label)
    by_name = ", or one of Y's column names" if names else ""
    raise InputError(f"There is no label {label!r}. Give a number from 0 to {n_labels - 1}{by_name}.")


def _embedding(space: Space) -> Embed:
    """The space's maps side by side, scaled so that a squared distance is their weighted mean."""
    maps = space.embeddings or [dense]
    served = np.ones(1) if space.parts is None else np.bincount(space.parts) / len(space.parts)
    return lambda rows: np.hstack([np.sqrt(share) * dense(maps[part](rows)) for part, share in enumerate(served)])


def _sample(positive: np.ndarray) -> Indices:
    """A random sample, which first takes a few positives so that a rare label has some."""
    order = np.random.default_rng(0).permutation(len(positive))
    return np.union1d(order[positive[order]][:NEIGHBORS], order[:MOST_ROWS])


def _draw_rows(axes: Axes, points: Matrix, positive: np.ndarray, title: str) -> None:
    wide = np.pad(points, ((0, 0), (0, 1)))  # a learner may have just one dimension
    plane = PCA(2, random_state=0).fit_transform(wide) if np.ptp(points, axis=0).any() else wide[:, :2]
    x, y = plane.T
    axes.scatter(x[~positive], y[~positive], s=9, color=GREY, alpha=0.4, linewidths=0, label="Without the label")
    axes.scatter(x[positive], y[positive], s=12, color=COLORS[1], alpha=0.8, linewidths=0, label="With the label")
    distances = euclidean_distances(points[positive], points)
    distances[np.arange(len(distances)), np.flatnonzero(positive)] = np.inf
    k = min(NEIGHBORS, len(points) - 1)
    share = positive[np.argsort(distances, axis=1, kind="stable")[:, :k]].mean()
    axes.set(
        title=literal(title), xticks=[], yticks=[], xlabel=f"Positives among a positive row's\n{k} nearest: {share:.0%}"
    )
    axes.set_aspect("equal", "datalim")


def _draw_features(axes: Axes, rows: Features, embed: Embed, names: list[str]) -> None:
    variances = dense(rows).var(axis=0)
    probed = np.argsort(-variances, kind="stable")[: np.clip(np.count_nonzero(variances), 1, MOST_PROBED)]
    steps = sparse.diags_array(np.sqrt(variances), format="csr")[probed]
    moved = np.zeros(len(probed))
    for row in np.linspace(0, rows.shape[0] - 1, PROBED_FROM).astype(int):
        start = rows[[row] * len(probed)]
        moved += ((embed(start + steps) - embed(rows[[row]])) ** 2).sum(axis=1)
    before, after = (each / (each.sum() or 1) for each in (variances[probed], moved))
    shown = np.argsort(before - after, kind="stable")[:FEATURES_SHOWN]
    places = np.arange(len(shown))
    axes.barh(places - 0.2, before[shown], 0.4, color="#C4C9D1", label="Before")
    axes.barh(places + 0.2, after[shown], 0.4, color=COLORS[0], label="After")
    ticks = [names[feature] for feature in probed[shown]]
    axes.set_yticks(places, [literal(name[:LONGEST_NAME] + ("…" if name[LONGEST_NAME:] else "")) for name in ticks])
    axes.set(title="The features that gained most", xlabel="Share of the squared distance")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    axes.legend(loc="best")
