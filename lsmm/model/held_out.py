"""Fitting on some rows and scoring the others, for a model's held-out scores and for the comparison of methods."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Matrix
from lsmm._support.progress import progress_bar
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning
from lsmm.evaluation.fold import narrowed, prepare_fold, run_fold, takes_names
from lsmm.evaluation.held_out import cross_validated
from lsmm.evaluation.metrics import FoundMetric, evaluate
from lsmm.evaluation.splits import assign_folds
from lsmm.evaluation.statistics import SIGNIFICANCE, paired_t_tests
from lsmm.model.named_model import CrossValidation, PredictedBlock, blank_rows, without_guesses
from lsmm.model.recipe import Recipe
from lsmm.preparation.features import FeaturePreparation
from lsmm.preparation.moments import label_frequencies


class Comparison(NamedTuple):
    values: Matrix  # methods x folds x metrics
    preparations: list[FeaturePreparation]  # each method's, as fitted in the last fold


def score_fold(
    recipes: Sequence[Recipe], data: Dataset, test: NDArray[np.bool_]
) -> Iterator[tuple[int, FeaturePreparation, PredictedBlock]]:
    """Each recipe's place, and what it makes of the rows under the mask when all is fitted on the other rows."""
    by_preparation: dict[str, list[int]] = {}
    for place, recipe in enumerate(recipes):
        by_preparation.setdefault(repr((recipe.preparation(data).get_params(), recipe.center)), []).append(place)
    for places in by_preparation.values():
        preparation, center = recipes[places[0]].preparation(data), recipes[places[0]].center
        names = any(takes_names(recipes[place].classifier()) for place in places)
        fold = prepare_fold("", data, ~test, test, preparation, center=center, names=names)
        learners: dict[str, BaseEstimator | None] = {}  # the classifiers on one learner share its fit
        for place in places:
            entry = recipes[place].entry
            found = run_fold(recipes[place].classifier(), fold, learner=learners.get(entry.name))
            if entry.kind == "learner":
                learners.setdefault(entry.name, found.model.metric_)
            blank = blank_rows(preparation, data.take(test), fold.names_test if takes_names(found.model) else None)
            predicted = PredictedBlock(found.scores, found.predictions == 1, blank)
            yield place, preparation, without_guesses(predicted, label_frequencies(fold.Y_train, added=0))


def cross_validate(recipe: Recipe, data: Dataset, n_folds: int | None, all_rows: bool) -> CrossValidation:
    """Unlike a classifier's own `held_out_scores`, this prepares each fold's features anew."""

    def score(test: NDArray[np.bool_]) -> Matrix:
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # the fit on all rows has said it all
            return next(score_fold([recipe], data, test))[2].scores

    rows, scores = cross_validated(score, data.Y, data.groups, all_rows, n_folds, recipe.seed)
    return CrossValidation(rows, scores, narrowed(data.Y[rows]))


def compare(
    recipes: Sequence[Recipe], data: Dataset, metrics: Sequence[FoundMetric], n_folds: int, stratify: bool
) -> Comparison:
    """Every method on the same folds. `data` is what `training_set` returned."""
    folds = assign_folds(data.Y, n_folds, stratify=stratify, seed=recipes[0].seed, groups=data.groups)
    values, preparations = np.empty((len(recipes), n_folds, len(metrics))), {}
    with progress_bar("Evaluating", n_folds * len(recipes), "fit") as bar, warnings.catch_warnings():
        for fold in range(n_folds):
            for place, preparation, found in score_fold(recipes, data, folds == fold):
                result = evaluate(data.Y[folds == fold], found.scores, found.decisions, [each.name for each in metrics])
                values[place, fold], preparations[place] = list(result.values()), preparation
                bar.update()
            warnings.simplefilter("ignore", DataWarning)  # each fold would say the same, with other figures
    return Comparison(values, [preparations[place] for place in range(len(recipes))])


class Standing(NamedTuple):
    """Over the folds that define the metric. What too few of them define is NaN."""

    mean: float
    deviation: float
    holds_up: bool  # it is the best, or not significantly worse


def standings(metric: FoundMetric, values: Matrix) -> list[Standing]:
    """From methods x folds. The folds share their training rows, so the test is Nadeau and Bengio's corrected one."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means, deviations = np.nanmean(values, axis=1), np.nanstd(values, axis=1, ddof=1)
    sign = 1 if metric.higher_is_better else -1
    best = np.nan_to_num(sign * means, nan=-np.inf).argmax()
    differences, p_values = paired_t_tests(sign * (values - values[best]), overlap=1 / (values.shape[1] - 1))
    holds_up = (p_values >= SIGNIFICANCE) | ((p_values < SIGNIFICANCE) & (differences > 0))
    return list(map(Standing, means.tolist(), deviations.tolist(), holds_up.tolist()))
