"""Hugging Face's ClassLabel reads as it is meant."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reader_support import read

from lsmm.errors import InputError

JOBS = ["garden", "plumbing", "wiring"]
VECTORS = [[1, 0, 1], [0, 0, 1], [0, 1, 0], [0, 0, 0]]


def saved(path, names, **columns):
    label = {"_type": "ClassLabel", "names": names}
    features = {
        name: {"_type": "Sequence", "feature": label} if isinstance(cells[0], list) else label
        for name, cells in columns.items()
    }
    size = len(next(iter(columns.values())))
    table = pa.table({"v": [row + 0.5 for row in range(size)], **columns})
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), path)
    return path


@pytest.mark.parametrize(
    ("cells", "option", "Y"),
    [
        ([2, -1, 0, -1], "tags", [[0, 0, 1], [1, 0, 0]]),
        ([[2], [-1], [0, 1], [-1]], "tags", [[0, 0, 1], [1, 1, 0]]),
        ([[2, -1], [-1, -1], [0, 1], [-1, -1]], "tags", [[0, 0, 1], [1, 1, 0]]),
        ([[0, 0, 1], [-1, -1, -1], [1, 1, 0], [-1]], "tags", [[0, 0, 1], [1, 1, 0]]),
        ([[0, 0, 1], [-1, -1, -1], [1, 1, 0], [-1, -1, -1]], "labels", [[0, 0, 1], [1, 1, 0]]),
    ],
)
def test_minus_one_is_an_unlabelled_row(tmp_path, cells, option, Y):
    path = saved(tmp_path / "a.parquet", JOBS, y=cells)
    for empty_labels in None, "untagged", "absent":
        data = read(path, **{option: "y"}, empty_labels=empty_labels)
        assert (data.label_names, data.X.tolist(), data.Y.tolist()) == (JOBS, [[0.5], [2.5]], Y)
        assert "2 rows left out as not yet tagged" in data.notices
    assert read(path, data.layout, JOBS).Y.tolist() == Y
    assert len(read(path, data.layout)) == 4
    unknown = [np.nan] * 3
    np.testing.assert_array_equal(read(path, **{option: "y"}, empty_labels="unknown").Y, [Y[0], unknown, Y[1], unknown])


def test_an_unlabelled_split_adds_no_rows(tmp_path):
    train = saved(tmp_path / "train.parquet", JOBS, y=[0, 1, 2])
    test = saved(tmp_path / "test.parquet", JOBS, y=[-1, -1])
    assert read([train, test], tags="y").Y.tolist() == np.eye(3).tolist()
    with pytest.raises(InputError, match="no row is tagged yet"):
        read(test, tags="y")


@pytest.mark.parametrize("option", ["tags", "labels"])
@pytest.mark.parametrize(
    ("classes", "vectors", "names"),
    [
        (JOBS, VECTORS, JOBS),
        (JOBS[:2], [[1, 0], [0, 1]], JOBS[:2]),
        (["negative", "positive"], VECTORS, ["y_1", "y_2", "y_3"]),
        (["no", "yes"], [[1, 0], [1, 1]], ["y_1", "y_2"]),
    ],
)
def test_a_vector_typed_as_its_classes(tmp_path, classes, vectors, names, option):
    path = saved(tmp_path / "a.parquet", classes, y=vectors)
    data = read(path, **{option: "y"})
    assert (data.label_names, data.Y.tolist()) == (names, vectors)
    again = read(path, data.layout, names)
    assert (again.label_names, again.Y.tolist()) == (names, vectors)


def test_lists_of_the_first_two_classes_are_no_vectors(tmp_path):
    assert read(saved(tmp_path / "a.parquet", JOBS, y=[[0, 1], [1, 0]]), tags="y").Y.tolist() == [[1, 1, 0]] * 2
    assert read(saved(tmp_path / "b.parquet", JOBS[:2], y=[[0, 1], [1]]), tags="y").Y.tolist() == [[1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("names", "columns", "options"),
    [
        (["no", "yes"], {"a": [1, -1, 0], "b": [0, 1, 1]}, {"labels": "a,b"}),
        (JOBS[:2], {"y": [[1, 0], [-1, 1], [0, 1]]}, {"tags": "y"}),
    ],
)
def test_minus_one_beside_answers_is_an_empty_cell(tmp_path, names, columns, options):
    path = saved(tmp_path / "a.parquet", names, **columns)
    with pytest.raises(InputError, match=r"row 2: the label .* is missing.*`empty_labels`"):
        read(path, **options)
    for told in {"empty_labels": "unknown"}, {"label_values": "-1=unknown"}:
        np.testing.assert_array_equal(read(path, **options, **told).Y, [[1, 0], [np.nan, 1], [0, 1]])
