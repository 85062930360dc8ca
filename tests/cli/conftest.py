import csv
import io
import shlex
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from lsmm.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def lsmm(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        return Result(main(shlex.split(line)), *capsys.readouterr())

    return run


@pytest.fixture
def songs(tmp_path):
    """songs.csv and new.csv: an id, four numbers a to d, and three labels that follow from them."""
    generator = np.random.default_rng(0)
    X = generator.normal(size=(72, 4)).round(4)
    frame = pd.DataFrame(X, columns=list("abcd"))
    frame.insert(0, "id", [f"{number:03}" for number in range(101, 29, -1)])
    frame[["is_calm", "is_fast", "is_loud"]] = (X[:, :3] + generator.normal(0, 0.4, (72, 3)) > 0.2).astype(int)
    train, new = frame[:60], frame[60:]
    train.to_csv(tmp_path / "songs.csv", index=False)
    new[["d", "id", "b", "a", "c"]].to_csv(tmp_path / "new.csv", index=False)
    return Songs(train, new, X[:60], train.iloc[:, -3:].to_numpy(), X[60:])


class Songs(NamedTuple):
    train: pd.DataFrame
    new: pd.DataFrame
    X: np.ndarray
    Y: np.ndarray
    X_new: np.ndarray
