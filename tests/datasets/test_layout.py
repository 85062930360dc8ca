"""A saved layout is checked, and the rules by which it reads never change."""

import hashlib
import json

import pytest
from reader_support import read, write

from lsmm.datasets import cells
from lsmm.datasets.layout import check_layout
from lsmm.errors import InputError


@pytest.fixture
def layout(tmp_path):
    path = write(tmp_path, "a.csv", "v,k,body,tags\n2 kg,p,late goal,a\n5 kg,q,goal,b\n")
    return json.loads(json.dumps(read(path, tags="tags", nominal="k", text="body").layout))


def test_a_sound_layout_gives_its_features(layout):
    assert check_layout(layout) == 5


@pytest.mark.parametrize(
    "edit",
    [
        lambda layout: layout.update(columns=[]),
        lambda layout: layout["columns"].append(layout["columns"][0]),
        lambda layout: layout["columns"][0].update(kind="text"),
        lambda layout: layout["columns"][0].update(numbers=[5, 2]),
        lambda layout: layout["columns"][1].update(values=["p", "p"]),
    ],
)
def test_a_damaged_layout_is_refused(layout, edit):
    edit(layout)
    with pytest.raises(InputError, match="is damaged"):
        check_layout(layout)


def test_the_words_for_gaps_and_answers_are_those_of_the_first_release():
    sets = [cells.DASHES, cells.MISSING_ANYWHERE, cells.MISSING, cells._YES, cells._NO, cells.CURRENCIES]
    assert hashlib.sha256(json.dumps(list(map(sorted, sets))).encode()).hexdigest()[:16] == "bfaa2721aba0e9c7"
