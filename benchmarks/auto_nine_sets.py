"""AutoLSMM on the reference study's folds of the paper's nine sets, beside that study's stored scores.

It also shows whether the probabilities come true, in results/benchmarks/autolsmm_reliability.png. Nothing is timed.
"""

import numpy as np
import pandas as pd

from benchmarks.auto_common import NINE, REFERENCE, raw_splits
from lsmm import AutoLSMM, evaluate
from lsmm._support.arrays import Labels, Matrix
from lsmm._support.files import ROOT
from lsmm.reporting.canvas import GREY, panels, save, style

_BINS, _FEWEST_PER_BIN = 10, 20


def _bins(probabilities: Matrix, Y: Labels) -> pd.DataFrame:
    cells = pd.DataFrame({"said": probabilities.ravel(), "seen": Y.ravel()})
    bins = cells.groupby(np.minimum(_BINS * cells.said, _BINS - 1).astype(int).to_numpy())
    return bins.mean()[bins.size() >= _FEWEST_PER_BIN]


def measure(name: str) -> tuple[pd.Series, pd.DataFrame]:
    """The means of the figures over the folds, and the bins of all their predictions."""
    figures, said, seen = [], [], []
    for X, Y, X_test, Y_test in raw_splits(name):
        model = AutoLSMM(threshold="macro_f1", verbose=False).fit(X, Y)
        scores = model.predict_proba(X_test)
        plain, for_f1 = (evaluate(Y_test, scores, scores > cut) for cut in (0.5, model.thresholds_))
        figures.append(
            plain
            | {f"{metric} under macro_f1": for_f1[metric] for metric in ("hamming_loss", "macro_f1")}
            | {"brier": np.mean((scores - Y_test) ** 2), "brier of frequencies": np.mean((Y.mean(0) - Y_test) ** 2)}
            | {"share of fits with a metric": model.settings_["learned_metric"]}
        )
        said.append(scores)
        seen.append(Y_test)
    return pd.DataFrame(figures).mean(), _bins(np.vstack(said), np.vstack(seen))


def draw(curves: dict[str, pd.DataFrame]) -> None:
    with style():
        figure, axes = panels(len(curves), size=(2.1, 1.9))
        for panel, (name, bins) in zip(axes, curves.items(), strict=True):
            panel.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
            panel.plot(bins.said, bins.seen, marker="o", markersize=3)
            panel.set_title(name)
        figure.supxlabel("Predicted probability", fontsize=9)
        figure.supylabel("Share that was true", fontsize=9)
        print(save(figure, ROOT / "results/benchmarks", "autolsmm_reliability"))


def main() -> None:
    stored = pd.read_csv(REFERENCE / "scores.csv").query("method == 'AutoLSMM' and metric == 'average_precision'")
    before, figures, curves = stored.groupby("dataset").value.mean(), {}, {}
    for name in NINE:
        figures[name], curves[name] = measure(name)
        figures[name]["stored average_precision"] = before[name]
        print(name, figures[name].round(4).to_dict(), flush=True)
    table = pd.DataFrame(figures)
    print(table.assign(mean=table.mean(axis=1)).round(4).to_string())
    draw(curves)
