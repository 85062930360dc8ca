"""SetFit beside `fit_model` with the same encoder, on the first shuffle of `few_examples`, from 100 tagged rows.

It needs the extra lsmm[encoders] and the package setfit, and takes about half an hour. Each time is the CPU time of
the fit, with the encoder loaded before. SetFit has its default settings, but for the number of its training pairs.
"""

import tempfile
import time
import warnings
from importlib.util import find_spec

import numpy as np

from benchmarks.common import show
from benchmarks.few_examples import ENCODER, N_TESTED, shuffled_rows, tagged_rows, with_used_labels
from lsmm import fit_model
from lsmm._support.arrays import Matrix
from lsmm.datasets.dataset import Dataset
from lsmm.evaluation.metrics import average_precision

_ROWS = 100
_ITERATIONS = 10  # of two pairs for each row. All pairs would take five times as long.


def _texts(data: Dataset) -> list[str]:
    return ["\n".join(cells) for cells in zip(*data.texts.values(), strict=True)]


def _setfit(train: Dataset, test: Dataset) -> tuple[Matrix, float]:
    import datasets
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(ENCODER, multi_target_strategy="one-vs-rest")
    rows = datasets.Dataset.from_dict({"text": _texts(train), "label": train.Y.tolist()})
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(folder, num_iterations=_ITERATIONS, save_strategy="no", report_to="none")
        Trainer(model, arguments, train_dataset=rows).train()
    seconds = time.process_time() - started
    return np.asarray(model.predict_proba(_texts(test), as_numpy=True)), seconds


def compare(name: str) -> None:
    data = tagged_rows(name)
    data = with_used_labels(data.take(shuffled_rows(data, 0)))
    train, test = data.take(slice(N_TESTED, N_TESTED + _ROWS)), data.take(slice(N_TESTED))
    fit_model(train.take(slice(10)), encoder=ENCODER)  # loads the encoder and the compiled code
    started = time.process_time()
    model = fit_model(train, encoder=ENCODER)
    seconds = time.process_time() - started
    ours = average_precision(test.Y, model.predict_proba(test))
    show(f"{name}, AutoLSMM", ours, "av. precision", f"{seconds:.1f} s")
    scores, theirs = _setfit(train, test)
    detail = f"{theirs:.0f} s, or {theirs / seconds:.0f} times as long"
    show(f"{name}, SetFit", average_precision(test.Y, scores), "av. precision", detail)


def main() -> None:
    if not find_spec("setfit"):
        print("Skipped: install setfit and the extra lsmm[encoders] first.")
        return
    with warnings.catch_warnings(action="ignore"):
        compare("goemotions")
        compare("robotics")
