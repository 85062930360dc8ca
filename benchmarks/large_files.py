"""The memory of `lsmm predict` on long texts, beyond that for one row, against the file's size."""

import base64
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.auto_common import run_lsmm
from benchmarks.common import data_files, show

_ROWS = (36_000, 360_000)


def main() -> None:
    questions = pd.read_csv(data_files("robotics")[0])
    questions["text"] = questions["content"].str[:800]
    blob = base64.b64encode(np.random.default_rng(0).bytes(2_250_000)).decode()
    with tempfile.TemporaryDirectory() as folder:
        model, file = Path(folder, "model.lsmm"), Path(folder, "rows.csv")
        questions.assign(text=questions["text"].str[:500])[["text", "tags"]][:500].to_csv(file, index=False)
        run_lsmm("fit", file, "--text", "text", "--tags", "tags", "-o", model)

        def peak(texts: list[str]) -> float:
            pd.DataFrame({"text": texts}).to_csv(file, index=False)
            return run_lsmm("predict", model, file, "--best", 3, "-o", Path(folder, "tags.csv")).gigabytes

        least = peak(["a robot arm"])
        for what, text in {"base64": blob, "one word": "".join(filter(str.isalnum, blob))}.items():
            show(f"A text with a blob of 3 MB, as {what}", 1000 * (peak([f"my robot {text}"]) - least), "MB")
        for n_rows in _ROWS:
            used = 1e9 * (peak(questions["text"].tolist() * (n_rows // len(questions))) - least)
            size = file.stat().st_size
            show(f"{n_rows:,} rows in {size / 1e6:.0f} MB", used / size, "file sizes", f"{used / 1e6:.0f} MB")
