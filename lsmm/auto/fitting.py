"""AutoLSMM's fit on scaled rows: the voters, the trial of a metric, the calibration and the held-out scores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.threads import TaskMap
from lsmm.auto.calibration import Calibration, Evidence, fit_calibration, shared_logits
from lsmm.auto.cross_fit import CrossFit
from lsmm.auto.folds import N_FOLDS, WHOLE, Folds, rows_to_score
from lsmm.auto.labels import known_cells, known_priors, sample_of_labels
from lsmm.auto.metric import RIDGE_FACTOR, LearnedMetric, embed, joined_distances
from lsmm.auto.selection import LABELS_FOR_TRIALS, Choice
from lsmm.auto.vote import Ballots
from lsmm.auto.voters import Regression, Scores, Voters
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.evaluation.held_out import HeldOut
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array, Rows

N_STAGES = 3
# Fewer rows can hardly show that a metric pays, and its trial would take longer than the rest of the fit.
_FEWEST_FOR_METRIC = 1000
_ROWS_FOR_TRIAL, _LEAST_GAIN, _STANDARD_ERRORS = 1500, 0.004, 2.5


class Training(NamedTuple):
    rows: Rows
    Y: Array
    groups: Indices
    names: Array  # rows x labels x measures of the name's match
    order: Indices  # a shuffle of the rows


class Fitted(NamedTuple):
    voters: Voters
    calibration: Calibration
    held_out: HeldOut


def fit_parts(
    training: Training, n_scored: int, choice: Choice, run: TaskMap, on_stage: Callable[[], object]
) -> Fitted:
    # Sparse rows are kept in float64, so that they have the very centre that new rows will have.
    rows, Y = training.rows.astype(np.float64 if training.rows.is_sparse else np.float32), training.Y
    folds = Folds(training.order, training.groups, n_scored, rows_to_score(*Y.shape))
    fit = CrossFit(rows, Y, folds, choice, run)
    prior_variance = fit.prior_variance()
    linear = fit.fit_linear(prior_variance, folds.whole_lessons())
    fit.fit_linear(prior_variance, folds.smaller_lessons())
    on_stage()
    regressions = _fit_regressions(fit)
    on_stage()
    *others, calibration = run(lambda round: _calibrate(fit, training.names, round), range(N_FOLDS + 1))
    held_out = _held_out(fit, training.names, others)
    on_stage()
    voters = Voters(
        rows, label_frequencies(Y, added=0), choice.sharpness, regressions, fit.vote_rule, linear, prior_variance
    )
    return Fitted(voters, calibration, held_out)


def _fit_regressions(fit: CrossFit) -> list[Regression]:
    """One for each fold if a metric pays, since a metric overfits the rows that it was learned on."""
    lessons = fit.folds.whole_lessons() + fit.folds.smaller_lessons()
    if len(fit.Y) >= _FEWEST_FOR_METRIC and known_cells(fit.Y).all(axis=0).any():
        first = fit.learn_metric(lessons[0])
        gains = metric_gains(fit, first)
        if gains.mean() > max(_LEAST_GAIN, _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))):
            metrics = [first, *fit.run(fit.learn_metric, lessons[1:])]
            return [fit.fit_regression(each, parts) for each, (_, parts) in zip(metrics, lessons, strict=True)][
                :N_FOLDS
            ]
    return [fit.fit_regression(None, fit.plain_parts())]


def metric_gains(fit: CrossFit, metric: LearnedMetric) -> Matrix:
    """What the first fold's metric saves on each row that is new to it, as a share of the mean logistic loss.

    The three voters are calibrated together, so that a metric gets no credit for what the linear voter knows already.
    Squared errors would hardly see whether a rare label comes tenth or hundredth, and average precision is too noisy.
    """
    seen, [(_, new)] = fit.folds.whole_lessons()[0]
    new, complete = new[:_ROWS_FOR_TRIAL], np.flatnonzero(known_cells(fit.Y).all(axis=0))
    sample = np.concatenate([seen[:_ROWS_FOR_TRIAL], new])
    labels = complete[sample_of_labels(fit.Y[:, complete], LABELS_FOR_TRIALS)]
    Y, groups, last = fit.Y[np.ix_(sample, labels)].astype(np.int8), fit.folds.groups[sample], slice(-len(new), None)
    priors, linear = (
        known_priors(fit.Y[np.ix_(seen, labels)]),
        fit.scores[WHOLE].linear[fit.folds.place[new]][:, labels],
    )
    split, embedded = fit.rows[sample].astype(np.float32), embed(fit.rows[sample], metric, np.float32)
    plain = split.distances_from(split)
    joined = joined_distances(plain, embedded.distances_from(embedded), metric.share)

    def losses(distances: Array, ridge: float) -> Matrix:
        vote = fit.vote_rule.vote_outside(distances[last].copy(), groups[last], groups).shares(Ballots.of(Y), priors)
        kernel = heavy_tailed_kernel(distances, fit.choice.sharpness)
        scores = Scores(priors + solve_ridge(kernel, Y - priors, ridge, len(new), groups[last]).left_out, vote, linear)
        evidence = Evidence(scores, np.broadcast_to(priors, vote.shape), np.empty((*vote.shape, 0)))
        return np.logaddexp(0, (1 - 2 * Y[last]) * shared_logits(evidence, Y[last])).sum(axis=1, dtype=np.float64)

    without = losses(plain, fit.choice.ridge)
    return (without - losses(joined, RIDGE_FACTOR * fit.choice.ridge)) / without.mean()


def _evidence(fit: CrossFit, names: Array, round: int, rows: Indices, priors: Array) -> Evidence:
    scores = Scores(*(each[fit.folds.place[rows]] for each in fit.scores[round]))
    return Evidence(scores, np.broadcast_to(priors, scores.ridge.shape), names[rows])


def _calibrate(fit: CrossFit, names: Array, round: int) -> Calibration:
    folds, Y = fit.folds, fit.Y
    rows = folds.scored(round)[: folds.n_calibrating]
    truth, taught, by_name = Y[rows], Y[folds.rows(round)], _known_by_name(Y, names)
    # A label's frequency in the other folds. With the row's own, no rare label would ever seem to be new.
    outside = [taught[folds.fold[folds.rows(round)] != fold] for fold in range(N_FOLDS)]
    priors = np.array([known_priors(each) for each in outside], np.float32)[folds.fold[rows]]
    if names.shape[2]:
        # Nor may names get credit for a tag that is only known because of this fold.
        is_known = np.array([by_name | (each == 1).any(axis=0) for each in outside])
        truth = np.where(is_known[folds.fold[rows]], truth, np.float32("nan"))
    return fit_calibration(_evidence(fit, names, round, rows, priors), truth, taught, by_name)


def _known_by_name(Y: Array, names: Array) -> NDArray[np.bool_]:
    """The named labels, if one without an example shows that they came from a list and not from the rows' tags."""
    named = ~np.isnan(names[0]).all(axis=1)
    return named & (named & ~(Y == 1).any(axis=0)).any()


def _held_out(fit: CrossFit, names: Array, calibrations: list[Calibration]) -> HeldOut:
    scored = np.sort(fit.folds.scored(WHOLE))
    probabilities: Array = np.empty((len(scored), fit.Y.shape[1]), np.float32)
    for fold, calibration in enumerate(calibrations):
        inside = fit.folds.fold[scored] == fold
        evidence = _evidence(fit, names, WHOLE, scored[inside], calibration.priors)
        probabilities[inside] = calibration.probabilities(evidence)
    return HeldOut(scored, probabilities)
