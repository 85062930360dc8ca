"""`lsmm evaluate`: the six metrics of several methods on the same folds."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from lsmm._support.progress import progress_bar
from lsmm.cli import training
from lsmm.cli.arguments import COMPARED_BY_DEFAULT
from lsmm.cli.inputs import split_names, training_rows
from lsmm.cli.messages import tell, verbosity
from lsmm.cli.outputs import STANDARD_OUTPUT, aligned, show, table_path, write_table
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.metrics import evaluate
from lsmm.evaluation.scoring import scores_and_predictions
from lsmm.evaluation.splits import assign_folds
from lsmm.evaluation.statistics import SIGNIFICANCE, outcome, paired_t_test
from lsmm.preparation.features import FeaturePreparation
from lsmm.registry import find_method


def run(arguments: Namespace) -> None:
    target = table_path(arguments)
    methods = list(dict.fromkeys(map(training.method_name, split_names(arguments.methods or COMPARED_BY_DEFAULT))))
    classifiers = training.build_classifiers(methods, arguments)
    data = training_rows(arguments)
    kinds = sorted(set(map(training.takes_raw_features, methods)))
    preparations = {raw: training.build_preparation(arguments, data, raw) for raw in kinds}
    folds = assign_folds(data.Y, arguments.folds, stratify=arguments.stratify, seed=arguments.seed, groups=data.groups)

    values = np.empty((len(methods), arguments.folds, len(METRICS)))
    with progress_bar("Evaluating", arguments.folds * len(methods), "fit", verbosity()) as bar:
        for fold in range(arguments.folds):
            train, test = data.take(folds != fold), data.take(folds == fold)
            for index, result in enumerate(_score_fold(train, test, preparations, classifiers, arguments)):
                values[index, fold] = [result[metric] for metric in METRICS]
                bar.update()

    for raw, preparation in preparations.items():
        if preparation.reduction_ != "none":
            users = ", ".join(method for method in methods if training.takes_raw_features(method) == raw)
            tell(f"in the last fold, {training.reduction_summary(preparation)}, for {users}")
    if arguments.output != STANDARD_OUTPUT:
        how = "by group" if data.groups is not None else "stratified" if arguments.stratify else "at random"
        show(f"{counted(len(data), 'row')}, {arguments.folds} folds {how}: mean (standard deviation)", "")
        show(*_summary(methods, values))
    if arguments.output is not None:
        metrics = list(METRICS)
        rows = ([methods[m], fold, metrics[i], float(value)] for (m, fold, i), value in np.ndenumerate(values))
        write_table(target, ["method", "fold", "metric", "value"], rows)


def _score_fold(
    train: Dataset,
    test: Dataset,
    preparations: dict[bool, FeaturePreparation],
    classifiers: dict[str, Any],
    arguments: Namespace,
) -> Iterator[dict[str, float]]:
    features = {raw: (each.fit_transform(train), each.transform(test)) for raw, each in preparations.items()}
    # BR-KNN and ML-KNN on one learner share its fit.
    learners: dict[str, Any] = {}
    for method, unfitted in classifiers.items():
        entry, classifier = find_method(method)[0], clone(unfitted)
        X_train, X_test = features[entry.raw_features]
        if entry.name in learners:
            classifier.set_params(metric=FrozenEstimator(learners[entry.name]))
        with training.blaming_settings(method, arguments):
            model = training.with_centering(classifier, arguments).fit(X_train, train.Y)
        if entry.kind == "learner" and classifier.metric_ is not None:
            learners[entry.name] = classifier.metric_
        yield evaluate(test.Y, *scores_and_predictions(model, X_test))


def _summary(methods: list[str], values: NDArray[np.float64]) -> list[str]:
    columns = [[METRICS[metric].title, *_cells(metric, values[:, :, i])] for i, metric in enumerate(METRICS)]
    lower = [metric.title for metric in METRICS.values() if not metric.higher_is_better]
    notes = [f"Lower is better for {', '.join(lower)}; higher for the rest."]
    if len(methods) > 1:
        notes.append(f"* the best mean, or not worse than it by a paired t-test at {SIGNIFICANCE}")
    return [*aligned(list(zip(["Method", *map(training.title, methods)], *columns, strict=True))), "", *notes]


def _cells(metric: str, values: NDArray[np.float64]) -> list[str]:
    """One metric's cell for each method, from methods x folds. Folds that leave it undefined do not count."""
    defined = [row[~np.isnan(row)] for row in values]
    if not any(map(len, defined)):
        return ["undefined"] * len(values)
    means = np.array([row.mean() if len(row) else np.nan for row in defined])
    best = np.nanargmax(means if METRICS[metric].higher_is_better else -means)
    cells = []
    for mean, row, by_fold in zip(means, defined, values, strict=True):
        spread = f" ({row.std(ddof=1):.3f})" if len(row) > 1 else ""
        holds_up = len(values) > 1 and outcome(metric, *paired_t_test(by_fold - values[best])) in ("tie", "win")
        cells.append(f"{mean:.3f}{spread}{'*' * holds_up}" if len(row) else "undefined")
    return cells
