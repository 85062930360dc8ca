"""What fitted entries predict for their test rows. No metric is computed here, so that a new one refits nothing."""

from collections.abc import Iterable, Iterator

import numpy as np

from lsmm._support.validation import check_labels
from lsmm.classifiers.mlknn import MLKNN
from lsmm.evaluation.fold import Fold, Outcome
from lsmm.study.predictions import Predicted
from lsmm.study.records import FitRow
from lsmm.study.steps.task import Task
from lsmm.study.steps.training import Trained


def _fit_row(classifier: str, fold: Fold, trained: Trained, outcome: Outcome) -> FitRow:
    steps = getattr(trained.estimator, "n_iter_", None)
    return FitRow(
        classifier=classifier,
        fold=fold.name,
        settings=trained.settings,
        fit_seconds=trained.seconds + outcome.fit_seconds,
        predict_seconds=outcome.predict_seconds,
        n_iter=None if steps is None else int(np.max(steps)),
        stop_reason=getattr(trained.estimator, "stop_reason_", ""),
        objective_curve=[float(f"{value:.6g}") for value in getattr(trained.estimator, "objective_curve_", [])],
        skewness=float(outcome.model.skewness_.mean()) if isinstance(outcome.model, MLKNN) else None,
    )


def predict_folds(
    task: Task, folds: Iterable[Fold], models: Iterator[dict[str, Trained]], fits: list[FitRow]
) -> Iterator[Predicted]:
    """Each classifier on each fold. `fits` receives what each one cost. The Euclidean distance has no `models`."""
    for stored in folds:
        by_classifier = next(models) if task.entry.estimator else dict.fromkeys(task.classifiers, Trained(None, {}, 0))
        with task.working_on(stored) as fold:
            for classifier, trained in by_classifier.items():
                outcome = task.predict(trained.estimator, classifier, fold)
                fits.append(_fit_row(classifier, fold, trained, outcome))
                yield Predicted(
                    task.dataset,
                    task.method(classifier),
                    int(fold.name),
                    fold.test_rows,
                    fold.labels,
                    fold.Y_test,
                    outcome.scores,
                    check_labels(outcome.predictions, "predictions"),
                )
