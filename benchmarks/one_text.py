"""One text per call of a fitted model's `tag`, against a scikit-learn pipeline of tf-idf and logistic regressions."""

import time
import warnings
from collections.abc import Callable

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.common import data_files, show
from lsmm import fit_model, load_dataset
from lsmm._support.files import ROOT

CALLS = 50
CASES = {"AutoLSMM": (120, 1000, 5000), "SoftKNN-VoteLSMM": (1000,)}


def call_seconds(predictors: list[Callable[[list[str]], object]], texts: list[str]) -> list[float]:
    """The median CPU time of each. They take turns, so that a slow spell of the machine hits them all."""

    def seconds(predict: Callable[[list[str]], object], text: str) -> float:
        started = time.process_time()
        predict([text])
        return time.process_time() - started

    return np.median([[seconds(predict, text) for predict in predictors] for text in texts], axis=0).tolist()


def main() -> None:
    warnings.simplefilter("ignore")
    sets = {
        "tickets": load_dataset(ROOT / "examples" / "tickets.csv", text="message", tags="topics", id="ticket"),
        "GoEmotions": load_dataset(data_files("goemotions")[1], header_row=0, text="column1", tags="column2"),
        "R52": load_dataset(data_files("r52"), header_row=0, tags="column1", text="column2"),
    }
    for name, data in sets.items():
        [texts] = data.texts.values()
        for method, size in ((method, size) for method, sizes in CASES.items() for size in sizes if size <= len(data)):
            peer = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression()))
            model = fit_model(data.take(slice(size)), method, folds=0)
            ours, theirs = call_seconds(
                [model.tag, peer.fit(texts[:size], data.Y[:size]).predict], texts[-CALLS:].tolist()
            )
            what = f"{method}, {size:,} rows of {name}, {data.Y.shape[1]} labels"
            show(what, ours / theirs, "pipelines", f"{1000 * ours:.1f} ms against {1000 * theirs:.1f} ms")
