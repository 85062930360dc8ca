"""Scores on every fold as one setting moves and the others stay as the search chose. They feed no choice."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from lsmm.evaluation.fold import Fold
from lsmm.evaluation.metric_names import BUILT_IN
from lsmm.evaluation.metrics import evaluate
from lsmm.study.records import Point, SearchRow, Setting, SweepRow, SweepSpec
from lsmm.study.steps.task import Task
from lsmm.study.steps.training import chosen_point
from lsmm.study.sweeps import target_of


class _Trial(NamedTuple):
    position: int
    sweep: SweepSpec
    value: Setting
    point: Point  # of the entry
    vote: Point  # of the classifier on top


def _trials(task: Task, sweeps: list[SweepSpec], search: list[SearchRow], fold: Fold) -> Iterator[_Trial]:
    moves = [(sweep, value) for sweep in sweeps for value in sweep["values"]]
    for position, (sweep, value) in enumerate(moves):
        chosen = chosen_point(task, search, sweep["classifier"], fold)
        estimator = task.estimator(chosen, fold)
        parameter, of_vote = target_of(sweep, {} if estimator is None else estimator.get_params())
        if of_vote:
            yield _Trial(position, sweep, value, chosen, {parameter: value})
        else:
            yield _Trial(position, sweep, value, {**chosen, parameter: value}, {})


def _fit_key(trial: _Trial) -> str:
    return repr(sorted(trial.point.items()))


def _sweep_fold(task: Task, sweeps: list[SweepSpec], search: list[SearchRow], fold: Fold) -> list[SweepRow]:
    rows: dict[int, SweepRow] = {}
    # Trials that differ only in the vote share one fit.
    for _, group in groupby(sorted(_trials(task, sweeps, search, fold), key=_fit_key), _fit_key):
        trials = list(group)
        fitted = task.fitted(trials[0].point, fold, clusters={})
        for trial in trials:
            outcome = task.predict(fitted, trial.sweep["classifier"], fold, trial.vote)
            rows[trial.position] = SweepRow(
                classifier=trial.sweep["classifier"],
                fold=fold.name,
                settings=trial.point,
                metrics=evaluate(fold.Y_test, outcome.scores, outcome.predictions, BUILT_IN),
                setting=trial.sweep["setting"],
                value=trial.value,
            )
    return [rows[position] for position in sorted(rows)]


def sweep_folds(task: Task, sweeps: list[SweepSpec], folds: Iterable[Fold], search: list[SearchRow]) -> list[SweepRow]:
    rows = []
    for stored in folds:
        with task.working_on(stored) as fold:
            rows += _sweep_fold(task, sweeps, search, fold)
    return rows
