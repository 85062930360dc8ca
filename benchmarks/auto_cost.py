"""`lsmm fit` on Mulan's splits of Bibtex and Delicious: its cost, and average precision on the test rows.

If LSMM_EARLIER names a checkout of another version, that one is run too, and the ratio is shown.
"""

import os
import tempfile
from pathlib import Path

from benchmarks.auto_common import run_lsmm, warm_up
from benchmarks.common import data_files, show
from lsmm import evaluate, load_dataset, load_model
from lsmm._support.files import ROOT


def main() -> None:
    checkouts = {"this version": ROOT}
    if earlier := os.environ.get("LSMM_EARLIER"):
        checkouts["the earlier version"] = Path(earlier).resolve()
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.lsmm")
        for checkout in checkouts.values():
            warm_up(Path(folder), checkout)
        for name in ("bibtex", "delicious"):
            train, test = data_files(name)
            Y_test, seconds = load_dataset(test).Y, []
            for version, checkout in checkouts.items():
                cost = run_lsmm("fit", train, "-o", model, checkout=checkout)
                scores = load_model(model).predict_proba(test)
                precision = evaluate(Y_test, scores, scores > 0.5)["average_precision"]
                show(f"{name}, {version}", precision, "av. precision", str(cost))
                seconds.append(cost.seconds)
            if earlier:
                show(f"{name}, time to fit", seconds[0] / seconds[1], "x the earlier")
