"""AutoLSMM's fit on scaled rows: the voters, the trial of a metric, the calibration and the held-out scores."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.threads import TaskMap
from lsmm.auto.calibration import Calibration, Evidence, fit_calibration, shared_logits
from lsmm.auto.cross_fit import CrossFit
from lsmm.auto.folds import N_FOLDS, WHOLE, Folds, Lesson, Part, Places, rows_to_score
from lsmm.auto.labels import known_cells, known_priors, sample_of_labels
from lsmm.auto.metric import LearnedMetric
from lsmm.auto.selection import LABELS_FOR_TRIALS, Choice
from lsmm.auto.vote import LEARNED_VOTE, PLAIN_VOTE
from lsmm.auto.voters import Regression, Scores, Voters
from lsmm.evaluation.held_out import HeldOut
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array, Rows

N_STAGES = 3
# Fewer rows can hardly show that a metric pays, and its trial would take longer than the rest of the fit.
_FEWEST_FOR_METRIC = 1000
_ROWS_FOR_TRIAL = 1500
_LEAST_GAIN = 0.004
# A gain must be this many standard errors. With many labels a metric seldom fails to help, so less proof will do.
_STANDARD_ERRORS = 2.5
_STANDARD_ERRORS_WITH_MANY_LABELS = 1.5
_MANY_LABELS = 100
# With this many spare rows, one metric from those alone serves all rounds, and the final model too.
_ENOUGH_SPARE_ROWS = 4000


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


class _LearnedVote(NamedTuple):
    metrics: list[LearnedMetric]  # for new rows
    scores: list[Array]  # for each round


def fit_parts(
    training: Training, n_scored: int, choice: Choice, run: TaskMap, on_stage: Callable[[], object]
) -> Fitted:
    Y = training.Y
    folds = Folds(training.order, training.groups, n_scored, rows_to_score(*Y.shape))
    fit = CrossFit(training.rows, Y, folds, run)
    prior_variance = fit.prior_variance()
    # With several threads, the first metric is learned beside the linear models.
    first_metric = run(fit.learn_metric, _metric_lessons(fit)[:1])
    linear = fit.linear(prior_variance)
    on_stage()
    neighbours = fit.neighbours(choice)
    scores = list(map(Scores, neighbours.ridge_scores, neighbours.vote_scores, linear.scores))
    learned = _learned_vote(fit, next(first_metric, None), scores[WHOLE])
    if learned:
        scores = list(map(Scores, neighbours.ridge_scores, learned.scores, linear.scores))
    on_stage()
    # The whole round comes first, since it takes about as long as the others together.
    rounds = [WHOLE, *range(N_FOLDS)]
    calibration, *by_fold = run(lambda round: _calibrate(training, folds, round, scores[round]), rounds)
    held_out = _held_out(training, folds, scores[WHOLE], by_fold, run)
    on_stage()
    voters = Voters(
        rows=_stored_rows(training.rows),
        label_means=label_frequencies(Y, added=0),
        sharpness=choice.sharpness,
        regressions=[Regression(None, neighbours.coefficients)],
        metrics=learned.metrics if learned else [],
        vote_rule=LEARNED_VOTE if learned else PLAIN_VOTE,
        linear=linear.weights,
        prior_variance=prior_variance,
    )
    return Fitted(voters, calibration, held_out)


def _stored_rows(rows: Rows) -> Rows:
    """The rows in float32. Their centre keeps its precision, so that it is the very one that new rows will have."""
    return replace(rows.astype(np.float32), shift=rows.shift, centre=rows.centre)


def _metric_lessons(fit: CrossFit) -> list[Lesson]:
    """The lessons that a metric would need, or none if none is to be tried. It overfits the rows that it has seen."""
    folds = fit.folds
    if len(fit.Y) < _FEWEST_FOR_METRIC or not known_cells(fit.Y).all(axis=0).any():
        return []
    if len(folds.spare_lesson.seen) >= _ENOUGH_SPARE_ROWS:
        return [folds.spare_lesson]
    return folds.whole_lessons + folds.smaller_lessons


def _learned_vote(fit: CrossFit, first: LearnedMetric | None, plain: Scores) -> _LearnedVote | None:
    """The vote under learned metrics, if the `first` lesson's metric pays."""
    if first is None:
        return None
    lessons = _metric_lessons(fit)
    gains = metric_gains(fit, first, lessons[0].parts[-1], plain)
    n_errors = _STANDARD_ERRORS if fit.Y.shape[1] < _MANY_LABELS else _STANDARD_ERRORS_WITH_MANY_LABELS
    if gains.mean() <= max(_LEAST_GAIN, n_errors * gains.std() / np.sqrt(len(gains))):
        return None
    metrics = [first, *fit.run(fit.learn_metric, lessons[1:])]
    scored = [fit.learned_votes(metric, lesson.parts) for metric, lesson in zip(metrics, lessons, strict=True)]
    return _LearnedVote(metrics[:N_FOLDS], fit.gather([each for parts in scored for each in parts]))


def metric_gains(fit: CrossFit, metric: LearnedMetric, new: Part, plain: Scores) -> Matrix:
    """What the metric saves on each of some `new` rows of the whole round, as a share of the mean logistic loss.

    The three voters are calibrated together, so that a metric gets no credit for what the others know already.
    Squared errors would hardly see whether a rare label comes tenth or hundredth, and average precision is too noisy.
    """
    trial = Part(WHOLE, new.places[:_ROWS_FOR_TRIAL], new.rows[:_ROWS_FOR_TRIAL])
    complete = np.flatnonzero(known_cells(fit.Y).all(axis=0))
    labels = complete[sample_of_labels(fit.Y[:, complete], LABELS_FOR_TRIALS)]
    Y = fit.Y[trial.rows][:, labels].astype(np.int8)
    priors = np.broadcast_to(known_priors(np.delete(fit.Y[:, labels], trial.rows, axis=0)), Y.shape)

    def losses(scores: Scores) -> Matrix:
        tried = Scores(*(each[trial.places][:, labels] for each in scores))
        logits = shared_logits(Evidence(tried, priors, np.empty((*Y.shape, 0))), Y)
        return np.logaddexp(0, (1 - 2 * Y) * logits).sum(axis=1, dtype=np.float64)

    learned = plain._replace(vote=fit.gather(fit.learned_votes(metric, [trial]))[WHOLE])
    without, with_metric = fit.run(losses, [plain, learned])
    return (without - with_metric) / without.mean()


def _calibrate(training: Training, folds: Folds, round: int, scores: Scores) -> Calibration:
    teaches, scored = folds.rounds[round]
    rows = scored[: folds.n_calibrating]
    truth = training.Y[rows]
    by_name = _known_by_name(training.Y, training.names)
    # A label's frequency in the other folds. With the row's own, no rare label would ever seem to be new.
    outside = [training.Y[teaches & (folds.fold != fold)] for fold in range(N_FOLDS)]
    priors = np.array([known_priors(each) for each in outside], np.float32)[folds.fold[rows]]
    if training.names.shape[2]:
        # Nor may names get credit for a tag that is only known because of this fold.
        is_known = np.array([by_name | (each == 1).any(axis=0) for each in outside])
        truth = np.where(is_known[folds.fold[rows]], truth, np.float32("nan"))
    evidence = Evidence(Scores(*(each[: len(rows)] for each in scores)), priors, training.names[rows])
    return fit_calibration(evidence, truth, training.Y[teaches], by_name)


def _known_by_name(Y: Array, names: Array) -> NDArray[np.bool_]:
    """The named labels, if one without an example shows that they came from a list and not from the rows' tags."""
    named = ~np.isnan(names[0]).all(axis=1)
    return named & (named & ~(Y == 1).any(axis=0)).any()


def _held_out(training: Training, folds: Folds, scores: Scores, by_fold: list[Calibration], run: TaskMap) -> HeldOut:
    """Turn the whole round's scores into probabilities, each fold's by the calibration that never met it."""
    parts = [lesson.parts[0] for lesson in folds.whole_lessons]

    def probabilities(fold: int) -> Array:
        own_scores = Scores(*(each[parts[fold].places] for each in scores))
        return by_fold[fold].probabilities(by_fold[fold].evidence(own_scores, training.names[parts[fold].rows]))

    gathered = folds.gather(zip(parts, run(probabilities, range(N_FOLDS)), strict=True), training.Y.shape[1])[WHOLE]
    scored = folds.rounds[WHOLE].scored
    ascending: Places = np.argsort(scored)
    return HeldOut(scored[ascending], gathered[ascending])
