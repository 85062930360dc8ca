"""Several methods on the same folds. Each fold fits the model that `lsmm fit` would save from its training rows."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.progress import progress_bar
from lsmm.errors import DataWarning
from lsmm.evaluation.expectations import rates
from lsmm.evaluation.metric_names import Metric
from lsmm.evaluation.metrics import FoundMetric, evaluate
from lsmm.evaluation.splits import assign_folds
from lsmm.evaluation.statistics import SIGNIFICANCE, paired_t_tests
from lsmm.model.fitting import UnmetTargetError, fit
from lsmm.model.named_model import Predicted
from lsmm.model.recipe import Recipe
from lsmm.model.training_set import TrainingSet
from lsmm.preparation.features import FeaturePreparation

# These built-in metrics judge the decisions, and the others only the scores.
_OF_DECISIONS = ("hamming_loss", "macro_f1", "micro_f1", "example_f1", "subset_accuracy")


class Comparison(NamedTuple):
    values: Matrix  # methods x folds x metrics
    pooled: Matrix  # methods x folds x 2: the precision and the recall
    refusals: dict[int, str]  # by the places of the methods whose target some fold could not promise
    preparations: list[FeaturePreparation | None]  # each method's, as fitted in the last fold


def comparison_folds(training: TrainingSet, n_folds: int, stratify: bool, seed: int) -> Indices:
    data, together = training.data, training.together
    groups = data.groups if together.splits_given_groups else together.groups
    return assign_folds(data.Y, n_folds, stratify=stratify, seed=seed, groups=groups)


def compare(
    recipes: Sequence[Recipe], training: TrainingSet, metrics: Sequence[FoundMetric], folds: Indices
) -> Comparison:
    """A method whose target is refused in any fold has no figures for its decisions, as the rest would flatter it."""
    n_folds = folds.max() + 1
    names = [metric.name for metric in metrics]
    values = np.empty((len(recipes), n_folds, len(metrics)))
    pooled = np.empty((len(recipes), n_folds, 2))
    refusals: dict[int, str] = {}
    preparations: list[FeaturePreparation | None] = [None] * len(recipes)
    with progress_bar("Evaluating", n_folds * len(recipes), "fit") as bar, warnings.catch_warnings():
        for fold in range(n_folds):
            taught = training.without(folds == fold)
            tested = training.data.take(folds == fold)
            for place, recipe in enumerate(recipes):
                try:
                    model = fit(recipe, taught, estimates=False)
                except UnmetTargetError as refusal:
                    model = refusal.model
                    refusals.setdefault(place, f"{recipe.method}, in fold {fold + 1}: {refusal}")
                found = Predicted.joined(model.blocks(tested, model.decider()))
                values[place, fold] = list(evaluate(tested.Y, found.scores, found.decisions, names).values())
                pooled[place, fold] = rates(found.decisions, tested.Y)[:2]
                preparations[place] = model.preparation
                bar.update()
            warnings.simplefilter("ignore", DataWarning)  # each fold would say the same, with other figures
    of_decisions = [metric.name in _OF_DECISIONS or not metric.built_in for metric in metrics]
    for place in refusals:
        values[place, :, of_decisions] = pooled[place] = np.nan
    return Comparison(values, pooled, refusals, preparations)


class Standing(NamedTuple):
    """Over the folds that define the metric. What too few of them define is NaN."""

    mean: float
    deviation: float
    holds_up: bool  # it is the best, or not significantly worse


def standings(metric: Metric, values: Matrix) -> list[Standing]:
    """From methods x folds. The folds share their training rows, so the test is Nadeau and Bengio's corrected one."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means, deviations = np.nanmean(values, axis=1), np.nanstd(values, axis=1, ddof=1)
    best = np.nan_to_num(metric.sign * means, nan=-np.inf).argmax()
    differences, p_values = paired_t_tests(metric.sign * (values - values[best]), overlap=1 / (values.shape[1] - 1))
    holds_up = (p_values >= SIGNIFICANCE) | ((p_values < SIGNIFICANCE) & (differences > 0))
    return list(map(Standing, means.tolist(), deviations.tolist(), holds_up.tolist()))
