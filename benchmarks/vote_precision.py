"""Precision at 1, 3 and 5 on the test rows of Bibtex and Delicious. Nothing is timed."""

import pandas as pd

from benchmarks.vote_common import given_split
from lsmm import SoftKNN, VoteLSMM, evaluate

_METRICS = ["precision_at_1", "precision_at_3", "precision_at_5"]


def main() -> None:
    for name in ("bibtex", "delicious"):
        X, Y, X_test, Y_test = given_split(name)
        table = {}
        for title, metric in {"VoteLSMM": VoteLSMM(verbose=False), "Euclidean, raw features": None}.items():
            scores = SoftKNN(metric=metric).fit(X, Y).predict_proba(X_test)
            table[title] = evaluate(Y_test, scores, scores >= 0.5, metrics=_METRICS)
        print(f"SoftKNN on {name}", (100 * pd.DataFrame(table).T).round(2).to_string(), sep="\n", flush=True)
