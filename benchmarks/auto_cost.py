"""`lsmm fit` on Mulan's splits of Bibtex and Delicious: its cost, and average precision on the test rows."""

import tempfile
from pathlib import Path

from benchmarks.auto_common import run_lsmm, warm_up
from benchmarks.common import data_files, show
from lsmm import load_dataset, load_model
from lsmm.evaluation.metrics import average_precision


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.lsmm")
        warm_up(Path(folder))
        for name in ("bibtex", "delicious"):
            train, test = data_files(name)
            cost, model = run_lsmm("fit", train, "-o", path), load_model(path)
            precision = average_precision(load_dataset(test).Y, model.predict_proba(test))
            metric = "with" if model.classifier.settings_["learned_metric"] else "without"
            show(f"{name}, {metric} a learned metric", precision, "av. precision", str(cost))
