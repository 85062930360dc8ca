"""Scores on every fold as one setting moves."""

from collections.abc import Iterable

from lsmm.evaluation.fold import Fold
from lsmm.evaluation.metric_names import BUILT_IN
from lsmm.evaluation.metrics import evaluate
from lsmm.study.records import TRAINING_ROWS, WHOLE_GRID, SearchRow, Setting, SweepRow, SweepSpec, target_of
from lsmm.study.steps.deciding import try_out
from lsmm.study.steps.fitting import Task, Trial, chosen_point


def _moved(task: Task, sweep: SweepSpec, value: Setting, search: list[SearchRow], fold: Fold) -> Trial:
    """The search's choice, with the swept setting at that value."""
    classifier = sweep["classifier"]
    if sweep["setting"] == WHOLE_GRID and isinstance(value, dict):
        return Trial(classifier, value, {})
    chosen = chosen_point(task, search, classifier, fold)
    if sweep["setting"] == TRAINING_ROWS:
        return Trial(classifier, chosen, {})
    estimator = task.estimator(chosen, fold)
    parameter, of_vote = target_of(sweep, {} if estimator is None else estimator.get_params())
    moved = {parameter: value}
    return Trial(classifier, chosen, moved) if of_vote else Trial(classifier, chosen | moved, {})


def _sweep_fold(
    task: Task, moves: list[tuple[SweepSpec, Setting]], search: list[SearchRow], fold: Fold
) -> list[SweepRow]:
    trials = [_moved(task, sweep, value, search, fold) for sweep, value in moves]
    return [
        SweepRow(
            classifier=trial.classifier,
            fold=fold.name,
            settings=trial.point,
            metrics=evaluate(fold.Y_test, scored.scores, scored.predictions, BUILT_IN),
            collapsed=scored.collapsed,
            setting=sweep["setting"],
            value=value,
        )
        for (sweep, value), trial, scored in zip(moves, trials, try_out(task, trials, fold), strict=True)
    ]


def sweep_folds(
    task: Task, sweeps: list[SweepSpec], folds: Iterable[Fold], subsets: Iterable[Fold], search: list[SearchRow]
) -> list[SweepRow]:
    """Scores on every fold as one setting moves. They feed no choice. `subsets` are folds with fewer training rows."""
    moves = [(sweep, value) for sweep in sweeps for value in sweep["values"]]
    of_settings = [(sweep, value) for sweep, value in moves if sweep["setting"] != TRAINING_ROWS]
    of_rows = [(sweep, value) for sweep, value in moves if sweep["setting"] == TRAINING_ROWS]
    rows = [row for fold in folds for row in _sweep_fold(task, of_settings, search, fold)]
    for fold in subsets:
        rows += _sweep_fold(task, [(sweep, size) for sweep, size in of_rows if size == len(fold.Y_train)], search, fold)
    return rows
