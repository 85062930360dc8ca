"""The Parquet layout of the kept predictions."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from lsmm.errors import InputError
from lsmm.study import predictions
from lsmm.study.predictions import Predicted, read_predictions, write_predictions


def predicted(method, fold):
    scores = np.random.default_rng(fold).random((7, 3))
    truth, decisions = (scores > 0.3).astype(np.int8), (scores > 0.5).astype(np.int8)
    return Predicted("d", method, fold, np.arange(7) * 2, np.array([0, 2, 5]), truth, scores, decisions)


def test_folds_are_written_in_blocks_and_come_back_whole(monkeypatch):
    monkeypatch.setattr(predictions, "_SCORES_PER_BLOCK", 9)
    folds = [predicted(method, fold) for method in "ab" for fold in range(2)]
    write_predictions("p.parquet", folds)
    assert pq.ParquetFile("p.parquet").num_row_groups == 12
    for read, written in zip(read_predictions("p.parquet", "d", ["b"]), folds[2:], strict=True):
        for ours, theirs in zip(read, written, strict=True):
            assert_array_equal(ours, theirs)
    assert not list(read_predictions("p.parquet", "other", ["a", "b"]))


def test_a_later_layout_and_another_file_are_refused(monkeypatch):
    write_predictions("p.parquet", [predicted("a", 0)])
    monkeypatch.setattr(predictions, "LAYOUT_VERSION", 0)
    with pytest.raises(InputError, match="has layout 1, and this lsmm reads up to 0"):
        next(read_predictions("p.parquet", "d", ["a"]))
    Path("p.parquet").write_text("cut off")
    with pytest.raises(InputError, match="does not hold a study's predictions"):
        next(read_predictions("p.parquet", "d", ["a"]))
