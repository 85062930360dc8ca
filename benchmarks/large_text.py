"""`lsmm fit`, its model and its predictions, beside the release f995477 and napkinXC's label tree.

The tags shift between cooking's two files, so all its lines are dealt anew into the same sizes. The others keep their
own splits. napkinXC needs the extra lsmm[benchmarks]. For options, run `python -m benchmarks.large_text --help`.
"""

import argparse
import pickle
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.auto_common import Cost, run_lsmm, run_python, warm_up
from benchmarks.common import data_files
from lsmm import evaluate, load_dataset
from lsmm._support.files import ROOT
from lsmm.datasets.dataset import Dataset

_RELEASE = "f995477"
_NAMES = ["cooking", "goemotions", "delicious"]
_WORKER = Path(__file__).with_name("large_text_worker.py")
_METRICS = ["precision_at_1", "micro_f1", "average_precision"]


class Task(NamedTuple):
    train: str
    test: str
    options: dict[str, Any]  # of the readers

    def flags(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]

    def read(self) -> tuple[Dataset, Dataset]:
        """The training and the test rows, with the labels of both."""
        n_trained = len(load_dataset(self.train, **self.options))
        both = load_dataset([self.train, self.test], **self.options)
        return both.take(slice(n_trained)), both.take(slice(n_trained, None))


def _tasks(name: str, n_deals: int, folder: Path) -> Iterator[Task]:
    if name == "delicious":
        train, test = data_files(name)
        yield Task(train, test, {})
    elif name == "goemotions":
        train, _, test, names = data_files(name)
        options = {"header_row": 0, "text": "column1", "tags": "column2", "id": "column3", "label_names": names}
        yield Task(train, test, options)
    else:
        first, second = (Path(file).read_bytes().splitlines(keepends=True) for file in data_files(name))
        for seed in range(n_deals):
            lines = np.random.default_rng(seed).permutation(np.array(first + second, object))
            (folder / "dealt.train").write_bytes(b"".join(lines[: len(first)]))
            (folder / "dealt.valid").write_bytes(b"".join(lines[len(first) :]))
            yield Task(str(folder / "dealt.train"), str(folder / "dealt.valid"), {})


def _costs(fit: Cost, model_bytes: int, predicting: np.ndarray) -> dict[str, float]:
    loading, seconds, peak = predicting
    return {
        "fit, CPU s": fit.cpu_seconds,
        "fit, wall s": fit.seconds,
        "model, MB": model_bytes / 1e6,
        "load, CPU s": loading,
        "predict, CPU s": seconds,
        "peak to predict, MB": peak / 1e6,
    }


def _ours(task: Task, test: Dataset, checkout: Path, folder: Path, n_threads: int) -> tuple[dict[str, float], Any]:
    """The figures of one checkout, and its scores."""
    model = folder / "model.lsmm"
    fit = run_lsmm("fit", task.train, *task.flags(), "-o", model, checkout=checkout, n_threads=n_threads)
    run_python(_WORKER, "predict", model, task.test, folder / "out.npz", checkout=checkout)
    found = np.load(folder / "out.npz")
    # A label that only test rows have is missed.
    scores, decisions = (
        pd.DataFrame(found[key], columns=found["names"]).reindex(columns=test.label_names, fill_value=0).to_numpy()
        for key in ("scores", "decisions")
    )
    figures = _costs(fit, model.stat().st_size, found["costs"]) | evaluate(test.Y, scores, decisions, _METRICS)
    return figures, scores


def _peer(train: Dataset, test: Dataset, folder: Path) -> dict[str, float]:
    for name, data in ("train", train), ("test", test):
        rows = data.joined_texts() if data.texts else sparse.csr_matrix(data.X)
        (folder / name).write_bytes(pickle.dumps((rows, [np.flatnonzero(row).tolist() for row in data.Y])))
    tree = Path(tempfile.mkdtemp(dir=folder))
    fit = run_python(_WORKER, "fit_peer", tree, folder / "train")
    run_python(_WORKER, "predict_peer", tree, folder / "test", folder / "out.npz")
    found = np.load(folder / "out.npz")
    scores = 1.0 * (found["first"][:, None] == np.arange(test.Y.shape[1]))
    size = sum(file.stat().st_size for file in tree.iterdir())
    return _costs(fit, size, found["costs"]) | evaluate(test.Y, scores, scores > 0, _METRICS[:1])


def _measure(task: Task, release: Path, folder: Path, on_two_threads: bool) -> pd.DataFrame:
    train, test = task.read()
    now, scores = _ours(task, test, ROOT, folder, 1)
    figures = {"now": now, _RELEASE: _ours(task, test, release, folder, 1)[0]}
    if on_two_threads:
        threaded, threaded_scores = _ours(task, test, ROOT, folder, 2)
        now["fit on two threads, wall s"] = threaded["fit, wall s"]
        now["two threads over one"] = threaded["fit, wall s"] / now["fit, wall s"]
        now["their largest difference"] = np.abs(threaded_scores - scores).max()
    if find_spec("napkinxc"):
        figures["napkinXC"] = _peer(train, test, folder)
    return pd.DataFrame(figures)


def _released(folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", _RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    (folder / _RELEASE).mkdir()
    subprocess.run(["tar", "-x"], cwd=folder / _RELEASE, input=archive, check=True)
    return folder / _RELEASE


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_text")
    parser.add_argument("--data", nargs="+", choices=_NAMES, default=_NAMES)
    parser.add_argument("--deals", type=int, default=3, help="how often to deal cooking's lines")
    parser.add_argument("--release", type=Path, help=f"a checkout of {_RELEASE}; by default git makes one")
    arguments = parser.parse_args()
    tables = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        release = (arguments.release or _released(folder)).resolve()
        for checkout in ROOT, release:
            warm_up(folder, checkout)
            run_python(
                _WORKER, "predict", folder / "small.lsmm", *data_files("enron"), folder / "out.npz", checkout=checkout
            )
        for name in arguments.data:
            tasks = enumerate(_tasks(name, arguments.deals, folder))
            deals = [_measure(task, release, folder, name == "cooking" and deal == 0) for deal, task in tasks]
            tables[name] = pd.concat(deals).groupby(level=0, sort=False).mean()
    for name, table in tables.items():
        table["ratio"] = table["now"] / table[_RELEASE]
        print(name, table.round(4).to_string(na_rep=""), sep="\n")


if __name__ == "__main__":
    main()
