"""A list of labels, with or without descriptions, as people write one."""

import json

import numpy as np
import pandas as pd
import pytest
from reader_support import read, workbook, write

from lsmm.errors import InputError

ROWS = pd.DataFrame({"v": [0.5, 2, 7], "t": ["billing", "billing;log in", "log in"]})
NAMES = ["billing", "damage", "log in"]
TEXTS = ["Fees, refunds: all of it", "Broken goods", ""]
PAIRS = list(zip(NAMES, TEXTS, strict=True))
TABLE = pd.DataFrame(PAIRS, columns=["Tag", "Description"])
DESCRIBED = {
    "colons.txt": "billing: Fees, refunds: all of it\n\ndamage: Broken goods\nlog in\n",
    "dashes.md": "# Our tags\n\n- **Billing** \u2013 Fees, refunds: all of it\n- **damage** - Broken goods\n- Log_in\n",
    "table.md": "| Tag | Meaning |\n|---|---|\n" + "".join(f"| {name} | {text} |\n" for name, text in PAIRS),
    "header.csv": TABLE.to_csv(index=False),
    "bare.csv": TABLE.to_csv(index=False, header=False),
    "quoted.csv": TABLE.to_csv(index=False, quoting=1),
    "typed.csv": "name,description\n" + "".join(f"{name},{text}\n" for name, text in PAIRS),
    "excel.csv": ("Our list\n" + TABLE.to_csv(sep=";", lineterminator="\r\n")).encode("utf-8-sig"),
    "more.csv": TABLE.assign(owner="sales")[["Description", "owner", "Tag"]].to_csv(index=False),
    "tabs.txt": TABLE.to_csv(index=False, header=False, sep="\t").encode("utf-16"),
    "new_first.txt": "damage\tBroken goods\nbilling\tFees, refunds: all of it\nlog in\n",
    "object.json": json.dumps(dict(PAIRS), indent="\t"),
    "records.json": json.dumps({"labels": TABLE.to_dict("records")}),
    "records.jsonl": TABLE.to_json(orient="records", lines=True),
    "map.yaml": "billing: 'Fees, refunds: all of it'\ndamage: >\n  Broken\n  goods\nlog in:\n",
    "table.parquet": TABLE.to_parquet(),
}
PLAIN = {
    "lines.txt": "log in\r\ndamage \r\n\r\nbilling\r\n",
    "numbered.txt": "Tags:\n1. log in\n2. damage\n3. billing",
    "comments.txt": "# Our tags\nlog in\n#new in May\ndamage\nbilling\n",
    "yaml.txt": "labels:\n  - billing\n  - damage\n  - log in\n",
    "column.csv": 'tag\n"damage"\nlog in\nbilling\nbilling\n',
    "undescribed.csv": "tag,description\nlog in,\ndamage,\nbilling,\n",
    "list.json": json.dumps(NAMES),
    "list.yml": "tags:\n  - billing\n  - damage\n  - log in\n",
}


def assert_listed(given, texts):
    data = read(ROWS, tags="t", label_descriptions=given)
    assert (data.label_names, data.label_descriptions) == (NAMES, texts)
    assert data.Y.tolist() == [[1, 0, 0], [1, 0, 1], [0, 0, 1]]
    assert "no example of 'damage'" in data.notices


@pytest.mark.parametrize("name", [*DESCRIBED, *PLAIN])
def test_files(tmp_path, name):
    assert_listed(write(tmp_path, name, (DESCRIBED | PLAIN)[name]), TEXTS if name in DESCRIBED else [""] * 3)


def test_workbooks_mappings_and_lists(tmp_path):
    assert_listed(workbook(tmp_path / "a.xlsx", tags=[["Label", "Definition"], *PAIRS]), TEXTS)
    assert_listed(dict(PAIRS) | {"log in": None}, TEXTS)
    assert_listed(["damage"], [""] * 3)
    assert read(ROWS, tags="t").label_descriptions is None


@pytest.mark.parametrize("names", [["type: bug", "type: docs", "urgent"], ["Fees, refunds", "Lost, found", "Other"]])
def test_marks_inside_plain_names(tmp_path, names):
    frame = pd.DataFrame({"v": [0.5, 2], "t": [names[0], f"{names[0]}, {names[2]}"]})
    data = read(frame, tags="t", label_descriptions=write(tmp_path, "a.txt", "\n".join(names)))
    assert (data.label_names, data.Y.tolist()) == (names, [[1, 0, 0], [1, 0, 1]])


def test_numbered_tags_are_described_by_number_or_name():
    frame = pd.DataFrame({"v": [0.5, 2], "t": ["0", "1"]})
    data = read(frame, tags="t", label_names=["joy", "fear"], label_descriptions={0: "glad", "fear": "afraid"})
    assert (data.label_names, data.label_descriptions) == (["joy", "fear"], ["glad", "afraid"])


@pytest.mark.parametrize(("empty_labels", "cell"), [(None, 0), ("unknown", np.nan)])
def test_a_listed_label_without_a_column(empty_labels, cell):
    frame = pd.DataFrame({"v": [0.5, 2], "tag_a": [1, 0], "tag_b": [0, 1]})
    data = read(frame, labels="tag_*", label_descriptions={"b": "second", "c": "third"}, empty_labels=empty_labels)
    assert (data.label_names, data.label_descriptions) == (["tag_a", "tag_b", "c"], ["", "second", "third"])
    for each in data, read(frame, data.layout, data.label_names):
        np.testing.assert_array_equal(each.Y, [[1, 0, cell], [0, 1, cell]])
    assert read(frame.assign(c=1), data.layout, data.label_names).Y[:, 2].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("red\ngreen\n", "lists none of the data's labels"),
        ("log in, damage, billing\n", "on a line of its own"),
        ("log in, damage\nbilling\n", "holds the label 'log in' and more"),
        ("billing: a\nBilling: b", "two descr"),
        ('{"billing": "a",\nlog in', "not whole JSON"),
    ],
)
def test_lists_that_do_not_fit(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read(ROWS, tags="t", label_descriptions=write(tmp_path, "a.txt", content))
