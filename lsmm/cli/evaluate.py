"""`lsmm evaluate`: several methods' metrics on the same folds."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Matrix
from lsmm._support.progress import progress_bar
from lsmm.cli import training
from lsmm.cli.arguments import COMPARED_BY_DEFAULT
from lsmm.cli.failures import PREPARING, step
from lsmm.cli.inputs import chosen_metrics, split_names, training_rows
from lsmm.cli.messages import tell
from lsmm.cli.outputs import STANDARD_OUTPUT, aligned, show, table_path, write_table
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted
from lsmm.evaluation.fold import prepare_fold, run_fold
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.metrics import FoundMetric, evaluate
from lsmm.evaluation.splits import assign_folds
from lsmm.evaluation.statistics import SIGNIFICANCE, paired_t_test
from lsmm.model.recipe import Recipe
from lsmm.preparation.features import FeaturePreparation

# Each preparation, with the methods that share it.
Preparations = list[tuple[FeaturePreparation, list[Recipe]]]


def run(arguments: Namespace) -> None:
    target, metrics = table_path(arguments), chosen_metrics(arguments, METRICS)
    recipes = training.recipes(split_names(arguments.methods or COMPARED_BY_DEFAULT), arguments)
    data = training_rows(arguments)
    preparations = _shared_preparations(recipes, data)
    folds = assign_folds(data.Y, arguments.folds, stratify=arguments.stratify, seed=arguments.seed, groups=data.groups)

    values = np.empty((len(recipes), arguments.folds, len(metrics)))
    with progress_bar("Evaluating", arguments.folds * len(recipes), "fit") as bar:
        for fold in range(arguments.folds):
            for recipe, result in _score_fold(data, folds == fold, preparations, metrics, arguments):
                values[recipes.index(recipe), fold] = list(result.values())
                bar.update()

    for preparation, users in preparations:
        if preparation.reduction_ != "none":
            methods = ", ".join(recipe.method for recipe in users)
            tell(f"in the last fold, {training.reduction_summary(preparation)}, for {methods}")
    if arguments.output != STANDARD_OUTPUT:
        how = "by group" if data.groups is not None else "stratified" if arguments.stratify else "at random"
        show(f"{counted(len(data), 'row')}, {arguments.folds} folds {how}: mean (standard deviation)", "")
        show(*_summary(recipes, metrics, values))
    if arguments.output is not None:
        rows = (
            [recipes[m].method, fold, metrics[i].name, float(value)] for (m, fold, i), value in np.ndenumerate(values)
        )
        write_table(target, ["method", "fold", "metric", "value"], rows)


def _shared_preparations(recipes: list[Recipe], data: Dataset) -> Preparations:
    by_settings: dict[str, tuple[FeaturePreparation, list[Recipe]]] = {}
    for recipe in recipes:
        preparation = recipe.preparation(data)
        by_settings.setdefault(repr(preparation.get_params()), (preparation, []))[1].append(recipe)
    return list(by_settings.values())


def _score_fold(
    data: Dataset, test: NDArray[np.bool_], preparations: Preparations, metrics: list[FoundMetric], arguments: Namespace
) -> Iterator[tuple[Recipe, dict[str, float]]]:
    # BR-KNN and ML-KNN on one learner share its fit.
    learners: dict[str, BaseEstimator | None] = {}
    for preparation, recipes in preparations:
        with step(PREPARING):
            fold = prepare_fold("", data, ~test, test, preparation, center=arguments.center)
        for recipe in recipes:
            with training.fitting(recipe.method, arguments):
                found = run_fold(recipe.classifier(), fold, learner=learners.get(recipe.entry.name))
            if recipe.entry.kind == "learner":
                learners.setdefault(recipe.entry.name, found.model.metric_)
            yield recipe, evaluate(fold.Y_test, found.scores, found.predictions, [metric.name for metric in metrics])


def _summary(recipes: list[Recipe], metrics: list[FoundMetric], values: Matrix) -> list[str]:
    columns = [[metric.title, *_cells(metric, values[:, :, i])] for i, metric in enumerate(metrics)]
    lower = [metric.title for metric in metrics if not metric.higher_is_better]
    notes = [f"Lower is better for {', '.join(lower)}; higher for the rest." if lower else "Higher is better."]
    if len(recipes) > 1:
        notes.append(f"* marks the best mean, and any not significantly worse (paired t-test at {SIGNIFICANCE}).")
    return [*aligned(list(zip(["Method", *(recipe.title for recipe in recipes)], *columns, strict=True))), "", *notes]


def _cells(metric: FoundMetric, values: Matrix) -> list[str]:
    """One metric's cell for each method, from methods x folds. Folds that leave it undefined do not count."""
    defined = [row[~np.isnan(row)] for row in values]
    if not any(map(len, defined)):
        return ["undefined"] * len(values)
    means = np.array([row.mean() if len(row) else np.nan for row in defined])
    best = np.nanargmax(means if metric.higher_is_better else -means)
    cells = []
    for mean, row, by_fold in zip(means, defined, values, strict=True):
        spread = f" ({row.std(ddof=1):.3f})" if len(row) > 1 else ""
        difference, p_value = paired_t_test(by_fold - values[best])
        is_better = p_value < SIGNIFICANCE and (difference > 0) == metric.higher_is_better
        holds_up = len(values) > 1 and (p_value >= SIGNIFICANCE or is_better)
        cells.append(f"{mean:.3f}{spread}{'*' * holds_up}" if len(row) else "undefined")
    return cells
