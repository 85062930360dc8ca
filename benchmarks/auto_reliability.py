"""Whether AutoLSMM's probabilities come true, and what its two kinds of threshold give. Nothing here is timed.

It uses one split of each of the nine data sets, and draws results/benchmarks/autolsmm_reliability.png.
"""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.auto_common import NINE, Split, raw_splits
from lsmm import AutoLSMM, evaluate
from lsmm._support.locations import ROOT
from lsmm.peers.kernel_ridge import KernelRidge
from lsmm.reporting.canvas import GREY, MARKERS, panels, save, style

_BINS, _FEWEST_PER_BIN = 10, 20


def _bins(probabilities: Any, Y: Any) -> pd.DataFrame:
    cells = pd.DataFrame({"said": probabilities.ravel(), "seen": Y.ravel()})
    bins = cells.groupby(np.minimum(_BINS * cells.said, _BINS - 1).astype(int).to_numpy())
    return bins.mean()[bins.size() >= _FEWEST_PER_BIN]


def measure(split: Split) -> tuple[dict[str, float], dict[str, pd.DataFrame]]:
    X, Y, X_test, Y_test = split
    model = AutoLSMM(verbose=False).fit(X, Y)
    probabilities = {
        "AutoLSMM": model.predict_proba(X_test),
        "Kernel ridge, clipped": np.clip(KernelRidge().fit(X, Y).decision_function(X_test) + 0.5, 0, 1),
    }
    guesses = probabilities | {"frequencies": Y.mean(axis=0)}
    figures = {f"Brier: {name}": np.mean((each - Y_test) ** 2) for name, each in guesses.items()}
    for aim in ("hamming_loss", "macro_f1"):
        metrics = evaluate(Y_test, probabilities["AutoLSMM"], model.set_params(threshold=aim).predict(X_test))
        figures |= {f"{name} for {aim}": metrics[name] for name in ("hamming_loss", "macro_f1")}
    return figures, {name: _bins(each, Y_test) for name, each in probabilities.items()}


def report(results: dict[str, Any]) -> None:
    table = pd.DataFrame({name: figures for name, (figures, _) in results.items()})
    print(table.assign(mean=table.mean(axis=1)).round(4).to_string())
    with style():
        figure, axes = panels(len(results), size=(2.1, 1.9))
        for panel, (name, (_, curves)) in zip(axes, results.items(), strict=True):
            panel.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
            for marker, (method, bins) in zip(MARKERS, curves.items(), strict=False):
                panel.plot(bins.said, bins.seen, marker=marker, markersize=3, label=method)
            panel.set_title(name)
        figure.supxlabel("Predicted probability", fontsize=9)
        figure.supylabel("Share that was true", fontsize=9)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
        print(save(figure, ROOT / "results/benchmarks", "autolsmm_reliability"))


def main() -> None:
    report({name: measure(raw_splits(name)[0]) for name in NINE})
