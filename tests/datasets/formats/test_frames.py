"""A DataFrame reads as its file would."""

import numpy as np
import pandas as pd
import pytest
from reader_support import assert_holds, read

from lsmm.datasets.loading import RowReader
from lsmm.errors import InputError

nan = np.nan
POSTS = pd.DataFrame({"body": ["late goal", "rain"], "tags": ["a;b", "b"]})


def test_types():
    frame = pd.DataFrame(
        {
            "v": pd.array([3, None, 4], dtype="Int64"),
            "ok": [True, False, True],
            "k": pd.Categorical(["b", "B", None]),
            "day": pd.to_datetime(["2024-01-02", None, "2024-01-03"]),
            "mixed": [1.5, "2", None],
            "vector": list(np.array([[0.5, 1], [2, 3], [4, 5]], np.float32)),
            "tags": [np.array(["a;x", "b"]), {"b"}, nan],
        },
        index=pd.Index([40, 17, 23], name="ticket"),
    )
    before = frame.copy()
    data = read(frame, tags="tags", empty_labels="absent")
    X = [[3, 1, 0, 1, 1.5, 0.5, 1], [nan, 0, 1, 0, 2, 2, 3], [4, 1, nan, nan, nan, 4, 5]]
    assert_holds(data, X, [[1, 1], [0, 1], [0, 0]])
    assert (data.label_names, data.ids.tolist()) == (["a;x", "b"], ["40", "17", "23"])
    assert_holds(read(frame.iloc[::-1, ::-1], data.layout), X[::-1])
    pd.testing.assert_frame_equal(frame, before)


def test_errors_name_the_row():
    with pytest.raises(InputError, match="The DataFrame, row 2: the label '1' is missing"):
        read(pd.DataFrame([[0.5, 1], [2, nan]]), labels=-1)
    with pytest.raises(InputError, match="no rows of data"):
        read(POSTS[:0], tags="tags")


def test_bare_texts_need_a_model_of_one_text():
    data = RowReader(read(POSTS, tags="tags", text="body").layout).read_texts(["Goal, goal!", "[rain]"])
    assert_holds(data, [[2, 0, 0], [0, 0, 1]])
    assert data.texts["body"].tolist() == ["Goal, goal!", "[rain]"]
    with pytest.raises(InputError, match="needs the columns 'body', 'v'"):
        RowReader(read(POSTS.assign(v=[2, 5]), tags="tags", text="body").layout).read_texts(["goal"])
