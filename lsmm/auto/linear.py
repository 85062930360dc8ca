"""Logistic regression in which each label leans on its own features.

One distance for all labels blurs a label that hangs on a few features, as a diagnosis may on one word.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from lsmm._support.arrays import Indices
from lsmm._support.threads import TaskMap, blocks
from lsmm.auto.labels import known_cells, known_priors, sample_of_labels
from lsmm.compiled.lanes import WIDTH
from lsmm.compiled.logistic import move_logits
from lsmm.neighbors.products import padded_columns
from lsmm.preparation.rows import Array, Rows

LABELS_PER_BLOCK = WIDTH
# Many features that say the same, as runs of characters do, need a smaller one.
_PRIOR_VARIANCES = (10.0, 2.5, 0.6, 0.15)
_LEAST_RELEVANCE = 0.02
_INTERCEPT_VARIANCE = 10.0
# Of more sparse features than the first number, a label keeps the second, and some more for each of its examples.
MOST_UNSCREENED = 2048
_FEWEST_KEPT = 96
_KEPT_PER_EXAMPLE = 2
# With fewer rows, dense features cost little, and embeddings say much though none of their columns stands out.
_FEWEST_ROWS_TO_SCREEN_DENSE = 4000
_MOST_STEPS = 30
# The steps end with one that adds less than this share to the gain. Screened fits are rough anyway, and dear.
_TOLERANCE = 1e-3
_SCREENED_TOLERANCE = 3e-3
# About p (1 - p) on a label's examples, which give the loss most of its curvature in the label's own features.
_EXAMPLES_CURVATURE = 0.2
# Keeps float32 clear of subnormal numbers, which are slow to compute with.
_FLATTEST_LOGIT = 50
_TINY = 1e-20


def sigmoid(logits: Array) -> Array:
    """SciPy's expit takes several times as long."""
    inverses = np.clip(logits, -_FLATTEST_LOGIT, _FLATTEST_LOGIT)
    np.exp(np.negative(inverses, out=inverses), out=inverses)
    inverses += 1
    return np.reciprocal(inverses, out=inverses)


def log_loss(logits: Array, Y: Array) -> float:
    """The logistic loss, summed over the known cells."""
    return float(np.nansum(-np.log(sigmoid((2 * Y - 1) * logits)), dtype=np.float64))


def linear_logits(rows: Rows, weights: sparse.csr_array) -> Array:
    """The logits, rows x labels, under the weights that `fit_linear` returns."""
    return rows.times_sparse(weights[:-1]) + weights[-1:].toarray()


class Screened(NamedTuple):
    """The features that any of some labels keeps. The other fields are those features x the labels."""

    columns: Indices
    variances: Array  # of the weights' prior, or 0 where the label drops the feature
    squares: Array  # of the sums, over the rows, of the feature times the centred label


def needs_screening(rows: Rows, n_labels: int) -> bool:
    """Whether all weights would be too many. One block of labels is hardly fitted sooner on fewer features."""
    return n_labels > LABELS_PER_BLOCK and len(rows.centre) - len(rows.dense_columns) > MOST_UNSCREENED


def screen(rows: Rows, Y: Array, spread: Array, prior_variance: float, drops_features: bool) -> Screened:
    """Choose each label's features. A weight's prior variance grows with its feature's squared correlation."""
    squares = np.square(rows.covariances(Y))
    totals = squares @ (spread / (spread + 1e-8)) + 1e-12
    is_kept = np.ones(squares.shape, bool)
    if drops_features:
        counts = np.minimum(_FEWEST_KEPT + _KEPT_PER_EXAMPLE * np.count_nonzero(Y == 1, axis=0), len(spread))
        # Between covariance, which favours common features, and correlation, which favours rare ones.
        merits = squares / np.sqrt(spread + 1e-8)
        for label, count in enumerate(counts):
            is_kept[label] = merits[label] >= np.partition(merits[label], -count)[-count]
        if len(rows) < _FEWEST_ROWS_TO_SCREEN_DENSE:
            is_kept[:, rows.dense_columns] = True
    columns = np.flatnonzero(is_kept.any(axis=0))
    squares = squares.T[columns]
    relevance = squares / (spread[columns, None] + 1e-8) / totals
    return Screened(columns, prior_variance * (relevance + _LEAST_RELEVANCE) * is_kept.T[columns], squares)


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->j", left, right)


class _Loss:
    """The logistic losses of one block of labels, at logits that move along one line after another."""

    def __init__(self, Y: Array, priors: Array) -> None:
        self._n_labels = Y.shape[1]
        self._known = padded_columns(known_cells(Y).astype(np.float32), np.float32)
        self._truth = padded_columns(Y == 1, np.float32)
        self._logits = padded_columns(np.broadcast_to(logit(priors), Y.shape), np.float32)
        self._errors = padded_columns(known_cells(Y) * priors - (Y == 1), np.float32)

    @property
    def errors(self) -> Array:
        return self._errors[:, : self._n_labels]

    def descend(self, moves: Array, penalty_slope: Array, penalty_curvature: Array) -> tuple[Array, float]:
        """Take two Newton steps along `moves`. Return how far each label went, and about how much they all gained."""
        moves = padded_columns(moves, np.float32)
        length = np.zeros(self._n_labels, np.float32)
        gain = 0.0
        slope, curvature, largest = self._move(moves, length)
        for _ in range(2):
            slope = slope + penalty_slope + length * penalty_curvature
            newton = -slope / (curvature + penalty_curvature + _TINY)
            # Damped like this, a Newton step cannot raise a logistic loss.
            step = np.sign(newton) * np.log1p(largest * np.abs(newton)) / (largest + _TINY)
            length += step
            gain -= float(step @ slope) / 2
            slope, curvature, largest = self._move(moves, step)
        return length, gain

    def _move(self, moves: Array, step: Array) -> Array:
        along = np.empty((3, WIDTH), np.float32)
        steps = np.zeros(WIDTH, np.float32)
        steps[: self._n_labels] = step
        move_logits(self._logits, moves, steps, self._known, self._truth, self._errors, along)
        return along[:, : self._n_labels]


def _fit_block(rows: Rows, Y: Array, spread: Array, screened: Screened, tolerance: float) -> Array:
    """Preconditioned conjugate gradients, with a direction and a step length for each label.

    L-BFGS would spend most of its time on its history, since texts have many more features than rows.
    """
    priors = known_priors(Y).astype(np.float32)
    variances = np.vstack([screened.variances, np.full(Y.shape[1], _INTERCEPT_VARIANCE)], dtype=np.float32)
    penalties = np.divide(1, variances, out=np.zeros_like(variances), where=variances > 0)
    curvatures = np.outer(np.append(spread, 1), known_cells(Y).sum(axis=0) * priors * (1 - priors))
    curvatures[:-1] += _EXAMPLES_CURVATURE * screened.squares / np.count_nonzero(Y == 1, axis=0)
    scales = (variances / (1 + variances * curvatures)).astype(np.float32)
    loss = _Loss(Y, priors)
    pulls = np.zeros_like(variances)  # the penalties times the weights
    direction = np.zeros_like(variances)
    gradient = np.zeros_like(variances)
    size = np.ones_like(priors)
    gained = 0.0
    for _ in range(_MOST_STEPS):
        earlier_gradient = gradient
        earlier_size = size
        gradient = pulls.copy()
        gradient[:-1] += rows.transposed_times(loss.errors)
        gradient[-1] += np.einsum("ij->j", loss.errors)
        descent = scales * gradient
        size = _dots(gradient, descent)
        direction *= np.maximum(size - _dots(earlier_gradient, descent), 0) / (earlier_size + _TINY)
        direction -= descent

        pulled = np.multiply(penalties, direction, out=descent)
        moves = rows.times(direction[:-1], direction[-1])
        length, gain = loss.descend(moves, _dots(pulls, direction), _dots(pulled, direction))
        pulls += np.multiply(pulled, length, out=pulled)
        gained += gain
        if gain <= tolerance * gained:
            break
    return pulls * variances


def fit_linear(rows: Rows, Y: Array, prior_variance: float, drops_features: bool = False) -> sparse.csr_array:
    """Fit the weights, features x labels, with the intercepts as one more row."""
    spread = rows.column_mean_squares()
    n_examples = np.count_nonzero(Y == 1, axis=0)
    # Labels of a like frequency need about as many features and steps.
    by_frequency = np.argsort(-n_examples, kind="stable")[: np.count_nonzero(n_examples)]
    n_labels = Y.shape[1]
    entries = [(logit(known_priors(Y)), np.full(n_labels, len(spread)), np.arange(n_labels))]
    for block in blocks(len(by_frequency), LABELS_PER_BLOCK):
        labels = by_frequency[block]
        own_Y = Y.take(labels, axis=1)
        screened = screen(rows, own_Y, spread, prior_variance, drops_features)
        columns = screened.columns
        is_whole = len(columns) == len(spread)
        own_rows = rows if is_whole else rows.with_columns(columns)
        tolerance = _TOLERANCE if is_whole else _SCREENED_TOLERANCE
        found = sparse.coo_array(_fit_block(own_rows, own_Y, spread[columns], screened, tolerance))
        entries.append((found.data, np.append(columns, len(spread))[found.row], labels[found.col]))
    weights, features, labels = map(np.concatenate, zip(*entries, strict=True))
    places = (features.astype(np.int32), labels.astype(np.int32))
    return sparse.csr_array((weights.astype(np.float32), places), shape=(len(spread) + 1, n_labels))


def choose_prior_variance(rows: Rows, Y: Array, new_rows: Rows, new_Y: Array, run: TaskMap = map) -> float:
    """Return the variance under which the new rows' loss is least, on one block of labels."""
    labels = sample_of_labels(Y, LABELS_PER_BLOCK)

    def loss(variance: float) -> float:
        weights = fit_linear(rows, Y[:, labels], variance, needs_screening(rows, Y.shape[1]))
        return log_loss(linear_logits(new_rows, weights), new_Y[:, labels])

    loosest, loose, tight, tightest = _PRIOR_VARIANCES
    losses = dict(zip((tight, loose), run(loss, (tight, loose)), strict=True))
    further = tightest if losses[tight] <= losses[loose] else loosest
    losses[further] = loss(further)
    return min(losses, key=losses.__getitem__)
