"""The search: every point of an entry's grid on a hold-out, and the choice among them."""

from collections.abc import Iterable, Iterator

from lsmm.evaluation.choice import Scored, is_near_tie, mean_ranks
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.metrics import evaluate
from lsmm.evaluation.splits import derive_seed
from lsmm.study.records import SearchRow
from lsmm.study.steps.fitting import Task, Trial, try_out


def _judged(task: Task, classifier: str, candidates: list[Scored], fold: Fold) -> Iterator[SearchRow]:
    metrics = [evaluate(fold.Y_test, *scored) for scored in candidates]
    ranks, seed = mean_ranks(metrics), derive_seed(task.seed, task.dataset, fold.name)
    best, *others = sorted(range(len(ranks)), key=ranks.__getitem__)
    close = bool(others) and is_near_tie(fold.Y_test, candidates[best], candidates[others[0]], seed)
    for position, point in enumerate(task.points):
        yield SearchRow(
            classifier=classifier,
            fold=fold.name,
            settings=point,
            metrics=metrics[position],
            mean_rank=ranks[position],
            chosen=position == best,
            near_tie=position == best and close,
        )


def search(task: Task, folds: Iterable[Fold]) -> list[SearchRow]:
    """The grid on each hold-out. Each classifier chooses its lowest mean rank, the earliest point among equals."""
    trials = [Trial(classifier, point, {}) for point in task.points for classifier in task.classifiers]
    rows: list[SearchRow] = []
    for fold in folds:
        scored = try_out(task, trials, fold)
        for number, classifier in enumerate(task.classifiers):
            rows += _judged(task, classifier, scored[number :: len(task.classifiers)], fold)
    return rows
