import numpy as np
import pytest
import slow_twins


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.fixture
def toy(in_scratch_folder):
    """120 rows in toy.npz, which are also split into train.npz (the first 80) and test.npz."""
    X, Y = slow_twins.random_problem(0, n=120, d=6)
    for name, rows in {"toy": slice(None), "train": slice(80), "test": slice(80, None)}.items():
        np.savez(f"{name}.npz", X=X[rows], Y=Y[rows])
    return X, Y
