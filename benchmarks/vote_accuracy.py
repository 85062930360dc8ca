"""SoftKNN and BR-KNN with VoteLSMM on the paper's nine sets, in the reference study's folds. Nothing is timed."""

import pandas as pd
from sklearn.frozen import FrozenEstimator

from benchmarks.auto_common import NINE, Split
from benchmarks.vote_common import paper_splits
from lsmm import BRKNN, SoftKNN, VoteLSMM
from lsmm._support.locations import ROOT
from lsmm.evaluation.metrics import average_precision

_FROM_THE_STUDY = ["BR-KNN", "BR-KNN-LSMM-SE", "Logistic", "Kernel-ridge", "AutoLSMM"]


def _measure(split: Split) -> dict[str, float]:
    metric = FrozenEstimator(VoteLSMM(verbose=False).fit(split.X, split.Y))
    models = {"SoftKNN": SoftKNN(metric=metric), "BR-KNN": BRKNN(metric=metric)}
    scores = {name: model.fit(split.X, split.Y).predict_proba(split.X_test) for name, model in models.items()}
    return {f"{name}-VoteLSMM": average_precision(split.Y_test, each) for name, each in scores.items()}


def main() -> None:
    table = pd.DataFrame({name: pd.DataFrame(map(_measure, paper_splits(name))).mean() for name in NINE})
    published = pd.read_csv(ROOT / "data/published.csv").query("metric == 'average_precision'")
    best = published[published.method.isin(["BR-KNN-LSMM-SE", "BR-KNN-LSMM-CL"])].groupby("dataset")["mean"].max()
    table.loc["Published BR-KNN-LSMM, the better of SE and CL"] = best
    study = pd.read_csv(ROOT / "results/reference/scores.csv").query("metric == 'average_precision'")
    table = pd.concat([table, study.pivot_table("value", "method", "dataset").loc[_FROM_THE_STUDY, NINE]])
    print("Average precision", table.assign(mean=table.mean(axis=1)).round(4).to_string(), sep="\n")
    reached = [name for name in NINE if table.loc["BR-KNN-VoteLSMM", name] >= best[name]]
    print(f"BR-KNN-VoteLSMM is at or above the published figure on {len(reached)} of 9: {', '.join(reached)}")
