"""The search: every point of an entry's grid on a hold-out, and the choice among them."""

import math
from collections.abc import Iterable, Iterator

from lsmm.datasets.messages import notice
from lsmm.evaluation.choice import Candidate, choose
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.metric_names import MEAN_RANK, METRICS
from lsmm.evaluation.metrics import evaluate, find_metric
from lsmm.study.records import SearchRow
from lsmm.study.steps.deciding import try_out
from lsmm.study.steps.fitting import Scored, Task, Trial


def _judged(task: Task, classifier: str, all_scored: list[Scored], fold: Fold) -> Iterator[SearchRow]:
    by_rank = task.select_by == MEAN_RANK
    names = [*METRICS] if by_rank else [*METRICS, task.select_by]
    candidates = [
        Candidate(point, evaluate(fold.Y_test, scored.scores, scored.predictions, names), scored.collapsed)
        for point, scored in zip(task.points, all_scored, strict=True)
    ]
    choice = choose(candidates, task.select_by, not by_rank and find_metric(task.select_by).higher_is_better)
    subject = f"The search of {task.method(classifier)} on {task.dataset}"
    if candidates[choice.best].collapsed:
        notice(f"{subject} found only collapsed fits, which act as the Euclidean distance. Try weaker penalties.")
    if math.isnan(choice.criteria[choice.best]):
        notice(f"{subject} went by average precision, since {task.select_by} is undefined on its hold-out.")
    for position, candidate in enumerate(candidates):
        is_chosen = position == choice.best
        yield SearchRow(
            classifier=classifier,
            fold=fold.name,
            settings=task.points[position],
            metrics=dict(candidate.metrics),
            collapsed=candidate.collapsed,
            mean_rank=choice.mean_ranks[position],
            criterion=choice.criteria[position],
            chosen=is_chosen,
            margin=choice.margin if is_chosen else math.nan,
            edge=", ".join(choice.edge) if is_chosen else "",
        )


def search(task: Task, folds: Iterable[Fold]) -> list[SearchRow]:
    """The grid on each hold-out, where each classifier makes a choice of its own."""
    trials = [Trial(classifier, point, {}) for point in task.points for classifier in task.classifiers]
    rows: list[SearchRow] = []
    for fold in folds:
        scored = try_out(task, trials, fold)
        for number, classifier in enumerate(task.classifiers):
            rows += _judged(task, classifier, scored[number :: len(task.classifiers)], fold)
    return rows
