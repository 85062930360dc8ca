"""Every metric of one data set, from the kept predictions. Nothing is fitted here."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from lsmm.evaluation.bootstrap import resampled_scores
from lsmm.evaluation.measures import label_scores
from lsmm.evaluation.metric_names import BUILT_IN
from lsmm.evaluation.metrics import evaluate
from lsmm.evaluation.splits import derive_seed
from lsmm.study.predictions import Predicted, read_predictions
from lsmm.study.records import LabelRow, Measured, MeasureSpec, MetricRow

_BOOTSTRAP_DECIMALS = 6


def _predictions(spec: MeasureSpec) -> Iterator[Predicted]:
    for file in spec["files"]:
        yield from read_predictions(file["path"], spec["dataset"], file["methods"])


def _pooled(method: str, folds: list[pd.DataFrame]) -> list[LabelRow]:
    """Each label's counts summed over the folds, and its AUC averaged over those that define it."""
    by_label = pd.concat(folds).groupby("label")
    return by_label.sum().assign(auc=by_label["auc"].mean(), method=method).reset_index().to_dict("records")


def measure(spec: MeasureSpec) -> Measured:
    names = [*BUILT_IN, *spec["metrics"]]
    measured = Measured(metrics=[], labels=[], bootstrap={})
    per_label: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for fold in _predictions(spec):
        scored = fold.truth, fold.scores, fold.decisions
        try:
            measured["metrics"].append(MetricRow(method=fold.method, fold=fold.fold, metrics=evaluate(*scored, names)))
            if spec["bootstrap_seed"] is not None:
                resampled = resampled_scores(
                    *scored, names, derive_seed(spec["bootstrap_seed"], fold.dataset, "bootstrap")
                )
                rounded = {name: values.round(_BOOTSTRAP_DECIMALS).tolist() for name, values in resampled.items()}
                measured["bootstrap"][fold.method] = rounded
        except Exception as error:
            error.add_note(f"{fold.method} on {fold.dataset}, fold {fold.fold}:")
            raise
        per_label[fold.method].append(pd.DataFrame({"label": fold.labels, **label_scores(*scored)._asdict()}))
    measured["labels"] = [row for method, folds in per_label.items() for row in _pooled(method, folds)]
    return measured
