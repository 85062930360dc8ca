"""The steps of a study, called directly."""

from pathlib import Path

import numpy as np
import pytest
import slow_twins
from numpy.testing import assert_allclose, assert_array_equal
from studies_in_process import planned

from lsmm.errors import InputError
from lsmm.study.steps.preparing import prepare_folds
from lsmm.study.steps.splitting import read_source, split_dataset
from lsmm.study.steps.store import read_folds, write_folds

SPLIT = {"holdout": 0.1, "folds": 3, "split": "random", "seed": 0, "repeats": 1, "nested": False}
PLAIN = {"features": {"reduce": "pca"}, "all_rows": False, "center": False, "drop_rare_labels": False}
X, Y = slow_twins.random_problem(0, n=100, d=8)
Y = np.column_stack([Y, np.zeros(100, int), np.arange(100) == 5])


def source(folder, rows=X):
    np.savez(folder / "toy.npz", X=rows, Y=Y)
    return {"name": "toy", "files": [str(folder / "toy.npz")], "options": {}}


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("all_rows", [False, True])
def test_test_rows_reach_the_features_only_when_asked(tmp_path, all_rows, center):
    split, preparation = split_dataset(source(tmp_path), SPLIT, []), {**PLAIN, "all_rows": all_rows, "center": center}
    (before,) = prepare_folds(source(tmp_path), split, preparation, "1-1", [])
    unseen = np.isin(split["folds"][0], [1, -1])
    (after,) = prepare_folds(source(tmp_path, X + 5 * unseen[:, None]), split, preparation, "1-1", [])
    assert (len(before.X_train), len(before.X_test)) == (60, 30)
    assert np.array_equal(before.X_train, after.X_train) != all_rows
    assert np.allclose((before.X_test**2).sum(axis=1), (before.X_train**2).sum(axis=1).mean()) == center


def test_the_holdout_and_rare_labels(tmp_path):
    toy = source(tmp_path)
    split = split_dataset(toy, SPLIT, [])
    assert split["labels"] == [0, 1, 2, 4]
    (kept,) = prepare_folds(toy, split, {**PLAIN, "features": {"reduce": "none"}}, "holdout", [])
    assert_allclose(kept.X_test, X[np.equal(split["folds"][0], -1)])
    assert kept.Y_train.shape == (90, 4)
    (dropped,) = prepare_folds(toy, split, {**PLAIN, "drop_rare_labels": True}, "holdout", [])
    assert_array_equal(dropped.Y_test, kept.Y_test[:, :3])

    write_folds(tmp_path / "folds.npz", [kept])
    for stored, original in zip(next(read_folds(tmp_path / "folds.npz")), kept, strict=True):
        assert_array_equal(stored, original)


def test_a_file_put_in_place_by_hand_is_checked(tmp_path):
    toy = source(tmp_path)
    with pytest.raises(InputError, match="does not have the SHA-256"):
        read_source({**toy, "checksums": {toy["files"][0]: "0" * 64}})


def test_stored_folds_are_refused_for_other_data(tmp_path):
    stored = {"folder": "first", "contents": split_dataset(source(tmp_path), SPLIT, [])["contents"]}
    with pytest.raises(InputError, match="toy is not the data that"):
        split_dataset(source(tmp_path, X[::-1]), {**SPLIT, "stored": stored}, [])


def test_goemotions_is_read_with_its_own_split_and_the_names_of_its_labels(shared):
    Path("data").mkdir()
    Path("data/downloads").symlink_to(shared / "data")
    (data,) = planned("datasets: [goemotions]\nsplit: given").data
    split = split_dataset(data.source, data.split, data.inputs)
    assert (split["rows"], split["folds"][0].count(0)) == (43_410 + 5_427, 5_427)
    assert split["label_names"] == (shared / "data/goemotions-labels.txt").read_text().split()
