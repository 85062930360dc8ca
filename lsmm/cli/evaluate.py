"""`lsmm evaluate`: several methods' metrics on the same folds."""

import math
from argparse import Namespace

import numpy as np

from lsmm._support.arrays import Matrix
from lsmm.cli.arguments import COMPARED_BY_DEFAULT, DEFAULT_METHOD
from lsmm.cli.inputs import chosen_metrics, fitting, recipes, split_names, training_rows
from lsmm.cli.messages import tell
from lsmm.cli.outputs import STANDARD_OUTPUT, aligned, reduction_summary, show, table_path, write_table
from lsmm.datasets.messages import counted
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS, Metric
from lsmm.evaluation.statistics import SIGNIFICANCE
from lsmm.model.comparison import Standing, compare, comparison_folds, standings
from lsmm.model.recipe import Recipe
from lsmm.model.training_set import training_set

_POOLED = {"precision": Metric("Precision", True), "recall": Metric("Recall", True)}


def run(arguments: Namespace) -> None:
    target, metrics = table_path(arguments), chosen_metrics(arguments, METRICS)
    by_default = [DEFAULT_METHOD] if arguments.empty_labels == "unknown" else COMPARED_BY_DEFAULT
    methods = recipes(split_names(arguments.methods or by_default), arguments)
    has_rule = any(method.chosen_rule() or method.label_thresholds for method in methods)
    data = training_rows(arguments)
    with fitting(methods, arguments):
        training = training_set(data, methods, arguments.encoder, arguments.encoder_prompt)
        folds = comparison_folds(training, arguments.folds, arguments.stratify, arguments.seed)
        values, pooled, refusals, preparations = compare(methods, training, metrics, folds)
    if len(refusals) == len(methods):
        raise InputError(refusals[0])
    for refusal in refusals.values():
        tell(f"note: {refusal}")
    for preparation in dict.fromkeys(each for each in preparations if each and each.reduction_ != "none"):
        users = ", ".join(
            method.method for method, own in zip(methods, preparations, strict=True) if own is preparation
        )
        tell(f"in the last fold, {reduction_summary(preparation)}, for {users}")

    columns = {metric.name: Metric(metric.title, metric.higher_is_better) for metric in metrics}
    if has_rule:
        columns |= _POOLED
        values = np.concatenate([values, pooled], axis=2)
    if arguments.output != STANDARD_OUTPUT:
        how = ["by group"] * (data.groups is not None) + ["by time"] * training.together.by_time
        how += ["stratified"] * arguments.stratify
        dealt = f"{arguments.folds} folds {' and '.join(how) or 'at random'}"
        summary = _summary(methods, list(columns.values()), values)
        show(f"{counted(len(data), 'row')}, {dealt}: mean (standard deviation)", "", *summary)
    if arguments.output is not None:
        names = list(columns)
        rows = ([methods[m].method, fold, names[i], float(value)] for (m, fold, i), value in np.ndenumerate(values))
        write_table(target, ["method", "fold", "metric", "value"], rows)


def _summary(methods: list[Recipe], metrics: list[Metric], values: Matrix) -> list[str]:
    columns = [
        [metric.title, *(_cell(each, len(methods) > 1) for each in standings(metric, values[:, :, i]))]
        for i, metric in enumerate(metrics)
    ]
    lower = [metric.title for metric in metrics if not metric.higher_is_better]
    notes = [f"Lower is better for {', '.join(lower)}; higher for the rest." if lower else "Higher is better."]
    if len(methods) > 1:
        notes.append(f"* marks the best mean, and any not significantly worse (corrected t-test at {SIGNIFICANCE}).")
    return [*aligned(list(zip(["Method", *(method.title for method in methods)], *columns, strict=True))), "", *notes]


def _cell(standing: Standing, has_rivals: bool) -> str:
    if math.isnan(standing.mean):
        return "undefined"
    spread = "" if math.isnan(standing.deviation) else f" ({standing.deviation:.3f})"
    return f"{standing.mean:.3f}{spread}{'*' * (has_rivals and standing.holds_up)}"
