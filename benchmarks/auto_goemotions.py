"""`lsmm fit --threshold macro_f1` on GoEmotions' own split, with two threads: its cost, and F1 on the test rows."""

import tempfile
from pathlib import Path

from benchmarks.auto_common import run_lsmm, warm_up
from benchmarks.common import data_files, show


def main() -> None:
    train, _, test, names = data_files("goemotions")
    labels = "--header-row", 0, "--tags", "column2", "--label-names", names
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.lsmm")
        warm_up(Path(folder))
        options = "--text", "column1", "--id", "column3", "--threshold", "macro_f1"
        cost = run_lsmm("fit", train, *labels, *options, "-o", model, threads=2)
        show("Fit on 43,410 comments", cost.seconds, "s", f"{cost}, a file of {model.stat().st_size / 1e6:.0f} MB")
        cost = run_lsmm("score", model, test, *labels, threads=2)
        show("Scores of 5,427 comments", cost.seconds, "s", str(cost))
