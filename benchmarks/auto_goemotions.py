"""`lsmm fit --threshold macro_f1` on GoEmotions' own split: its cost, and F1 on the test rows.

With the extra lsmm[encoders], it is run with an encoder too.
"""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks.auto_common import run_lsmm, warm_up
from benchmarks.common import data_files, show
from benchmarks.few_examples import ENCODER


def main() -> None:
    train, _, test, names = data_files("goemotions")
    labels = "--header-row", 0, "--tags", "column2", "--label-names", names
    options = "--text", "column1", "--id", "column3", "--threshold", "macro_f1"
    variants: dict[str, list[str]] = {"words": []}
    if find_spec("sentence_transformers"):
        variants["words and the encoder"] = ["--encoder", ENCODER]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.lsmm")
        warm_up(Path(folder))
        for variant, flags in variants.items():
            cost = run_lsmm("fit", train, *labels, *options, *flags, "-o", model)
            size = f"a file of {model.stat().st_size / 1e6:.0f} MB"
            show(f"Fit on 43,410 comments, {variant}", cost.cpu_seconds, "s", f"{cost}, {size}")
            cost = run_lsmm("score", model, test, *labels)
            show(f"Scores of 5,427 comments, {variant}", cost.cpu_seconds, "s", str(cost))
