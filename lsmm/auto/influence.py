"""What made a label's score: the effect of each training row and of each feature, through all three voters.

Each voter's departure from its neutral score is shared out among the rows, and among the features. The calibration
then tells what that departure is worth in log-odds.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.threads import blocks, serial_blas
from lsmm.auto.calibration import Calibration, Evidence
from lsmm.auto.folds import N_FOLDS
from lsmm.auto.linear import LABELS_PER_BLOCK, linear_logits, needs_screening, screen
from lsmm.auto.metric import embed
from lsmm.auto.voters import Panel
from lsmm.classifiers.ridge import heavy_tailed_kernel
from lsmm.preparation.rows import Array, Rows

_PATH_STEPS = 12
_LEAST_DEPARTURE = 1e-6


class Influence(NamedTuple):
    """The explanation of one row's scores. Effects are in log-odds, and a positive effect raises the label's score.

    Attributes
    ----------
    rows : ndarray, labels x training rows
        Each training row's effect. A base model credits only the rows that it finds more similar than average.
    features : ndarray, labels x features
        The effect of each feature's value, compared with its mean over the training rows.
    distances : ndarray, training rows
        The distances to the training rows that the neighbours' vote uses, not squared.
    name : ndarray, labels
        The effect of how well the label's name matches the text, compared with an average match. Without names, 0.
    """

    rows: Matrix
    features: Matrix
    distances: Matrix
    name: Matrix


class _Shares(NamedTuple):
    """One voter's departure, in its own units."""

    rows: Matrix  # training rows x labels
    features: Matrix  # features x labels


class Explainer:
    def __init__(self, panel: Panel, calibration: Calibration, labels: Indices) -> None:
        self.panel = panel
        self.voters = panel.voters
        self.calibration = calibration
        self.labels = labels
        self.Y = panel.Y[:, labels].astype(np.float64)
        self.weights = panel.linear[:, labels]
        with serial_blas:
            spread = panel.rows.column_mean_squares()
            drops_features = needs_screening(panel.rows, panel.Y.shape[1])
            screened = screen(panel.rows, self.Y, spread, self.voters.prior_variance, drops_features)
            self.variances = np.zeros((len(spread), len(labels)))
            self.variances[screened.columns] = screened.variances
            self.residuals = np.nan_to_num(self.Y - expit(linear_logits(panel.rows, self.weights)))

    def influence(self, query: Rows, names: Array) -> Influence:
        """Explain the scores of `query`, which is one row."""
        with serial_blas:
            x = query.toarray()[0]
            plain = self.panel.rows.distances_from(query)
            distances = [space.distances(query, plain)[0].copy() for space in self.panel.ridge_spaces]
            joined = self.panel.vote_distances(query, plain)[0]
            shares = [self._ridge(query, x, distances), self._vote(x, joined), self._linear(x)]
            *worth, name = self._worth(self.calibration.evidence(self.panel.scores(query), names))
        rows = sum(slope * each.rows for slope, each in zip(worth, shares, strict=True))
        features = sum(slope * each.features for slope, each in zip(worth, shares, strict=True))
        joined[joined <= self.voters.vote_rule.rounding] = 0
        return Influence(np.transpose(rows), np.transpose(features), np.sqrt(joined), name)

    def _worth(self, evidence: Evidence) -> Matrix:
        """For each voter, the log-odds that each label loses if it turns neutral, per unit of its departure.

        A last row has the log-odds that each label loses without its name.
        """
        neutral = self.voters.label_means, self.voters.label_means, self.panel.intercepts
        logits = self.calibration.logits(evidence)[0]
        worth = np.empty((len(neutral) + 1, len(self.labels)))
        for block in blocks(len(self.labels), LABELS_PER_BLOCK):
            labels = self.labels[block]
            copies = np.zeros(len(labels), np.intp)
            cells = (np.arange(len(labels)), labels)
            for voter, score in enumerate(evidence.scores):
                departures = score[0, labels] - neutral[voter][labels]
                departures[np.abs(departures) < _LEAST_DEPARTURE] = _LEAST_DEPARTURE
                changed = evidence.take(copies)
                changed.scores[voter][cells] -= departures
                worth[voter, block] = (logits[labels] - self.calibration.logits(changed)[cells]) / departures
            nameless = evidence.take(copies)
            nameless.names[cells] = np.nan
            worth[-1, block] = logits[labels] - self.calibration.logits(nameless)[cells] if nameless.names.size else 0
        return worth

    def _ridge(self, query: Rows, x: Matrix, all_distances: list[Matrix]) -> _Shares:
        """A row's share is its term of the sum. A feature's is its integrated gradient from the mean row to x."""
        panel = self.panel
        sharpness = self.voters.sharpness
        count = len(all_distances)
        rows = np.zeros(self.Y.shape)
        gradient = np.zeros((len(x), len(self.labels)))
        for regression, space, distances in zip(
            self.voters.regressions, panel.ridge_spaces, all_distances, strict=True
        ):
            metric = space.metric
            embedded = space.embedded
            coefficients = regression.coefficients[:, self.labels]
            kernel = heavy_tailed_kernel(distances.copy(), sharpness)
            # Without its mean, or a broad kernel would name the same rows for every query.
            rows += np.maximum(kernel - kernel.mean(), 0)[:, None] * coefficients
            share = 0.0
            own_length = float(x @ x)
            lengths = panel.rows.squared_lengths
            if metric is not None and embedded is not None:
                share = metric.share
                z = embed(query, metric, np.float64).dense[0]
                own_length = (1 - share) * own_length + share * float(z @ z)
                lengths = (1 - share) * lengths + share * embedded.squared_lengths
            slopes, slopes_by_step = _mean_slopes(own_length, lengths, distances, sharpness)
            outward = slopes_by_step @ coefficients
            toward = slopes[:, None] * coefficients
            gradient += 2 * (1 - share) * (np.outer(x, outward) - panel.rows.transposed_times(toward))
            if metric is not None and embedded is not None:
                # Unit length counts as a fixed factor on this row's map.
                factor = np.linalg.norm(z) / (np.linalg.norm(x[metric.columns] @ metric.map) or 1)
                learned = np.outer(z, outward) - embedded.transposed_times(toward)
                gradient[metric.columns] += 2 * share * factor * (metric.map @ learned)
        return _Shares(rows / count, x[:, None] * gradient / count)

    def _vote(self, x: Matrix, distances: Matrix) -> _Shares:
        """A neighbour's share goes to the features by their part in its product with x."""
        vote = self.voters.vote_rule.vote(distances[None])
        nearest = vote.rows[0]
        rows = np.zeros(self.Y.shape)
        rows[nearest] = vote.weights[0, :, None] * np.nan_to_num(self.Y[nearest] - self.voters.label_means[self.labels])
        parts = np.maximum(self.panel.rows[nearest].toarray() * x, 0)
        totals = parts.sum(axis=1, keepdims=True)
        return _Shares(rows, parts.T @ (rows[nearest] / np.where(totals > 0, totals, 1)))

    def _linear(self, x: Matrix) -> _Shares:
        """At the optimum, weights are their prior variances times the sum of the rows weighted by their residuals.

        That gives the rows' shares only roughly, as the weights are a mean over folds.
        """
        similarities = np.maximum(self.panel.rows.times(x[:, None] * self.variances), 0)
        rows = (1 - 1 / N_FOLDS) * self.residuals * similarities
        return _Shares(rows, x[:, None] * self.weights[:-1].toarray())


def _mean_slopes(own_length: float, lengths: Matrix, distances: Matrix, sharpness: float) -> tuple[Matrix, Matrix]:
    """The means of k'(D) and of t k'(D) for t from 0 to 1, where D is each row's squared distance from t x."""
    nodes, weights = np.polynomial.legendre.leggauss(_PATH_STEPS)
    steps = (nodes + 1) / 2
    weights = weights / 2
    along = np.outer(steps**2 - steps, own_length) + np.outer(1 - steps, lengths) + np.outer(steps, distances)
    slopes = -2 * sharpness / (1 + sharpness * along) ** 3
    return weights @ slopes, (weights * steps) @ slopes
