"""No column that repeats the labels becomes a feature, and no rejected label counts."""

import numpy as np
import pandas as pd
import pytest
from reader_support import INPUTS, read

from lsmm.errors import InputError

TOPICS = ["billing", "login", "shipping"]
TWICE = pd.read_csv(INPUTS / "tags_twice.csv")
TEXTS, TAGGED, Y = TWICE[["id", "text"]], TWICE[["id", "text", "topics"]], TWICE[TOPICS]
LISTS = [[topic for topic in TOPICS if row[topic]] for _, row in Y.iterrows()]
VERDICTS = pd.read_json(INPUTS / "accept_reject.jsonl", lines=True)


@pytest.mark.parametrize(("options", "copies"), [({"tags": "topics"}, TOPICS), ({"labels": TOPICS}, ["topics"])])
def test_labels_that_are_written_twice(options, copies):
    data = read(INPUTS / "tags_twice.csv", text="text", id="id", **options)
    assert (data.X.shape, data.Y.shape, data.Y.sum()) == ((24, 67), (24, 3), 36)
    assert f"({', '.join(map(repr, copies))}), because they repeat the labels" in data.notices


@pytest.mark.parametrize(
    "copies",
    [
        Y.add_prefix("is_").astype(bool),
        Y.set_axis(["q1", "q2", "q3"], axis=1).replace({1: "Yes", 0: "No"}),
        Y.replace({1: "✓", 0: "x"}),
        Y.replace({1: "x", 0: ""}),
        2 * Y - 1,
        (1 - Y).add_prefix("not "),
        Y[["login"]].set_axis(["flag"], axis=1),
        Y.assign(login=[1, *Y["login"][1:]]),
        pd.DataFrame({f"option {n}": Y[topic].map({1: topic.title(), 0: ""}) for n, topic in enumerate(TOPICS)}),
        pd.DataFrame({"multi_hot": Y.to_numpy().tolist()}),
        Y.set_axis(["q1", "q2", "q3"], axis=1).replace({1: "Checked", 0: "Unchecked"}),
        Y.set_axis(["q1", "q2", "q3"], axis=1).replace({0: 2}),
        pd.DataFrame({"q": Y @ [1, 2, 4]}),
        pd.DataFrame({"q": [" ".join(f"{TOPICS.index(topic) + 1}" for topic in row) for row in LISTS]}),
        pd.DataFrame({"q": ["", *("/".join(f"area {topic[::-1]}" for topic in row) for row in LISTS[1:])]}),
        pd.DataFrame({"main": [row[0] for row in LISTS]}),
        pd.DataFrame({"codes": [",".join(str(TOPICS.index(topic)) for topic in row) for row in LISTS]}),
        *(pd.DataFrame({"also": [joint.join(row).upper() for row in LISTS]}) for joint in ("; ", " ", "|")),
    ],
)
def test_other_spellings_of_a_copy(copies):
    data = read(TAGGED.join(copies), tags="topics", text="text", id="id")
    assert [column["name"] for column in data.layout["columns"]] == ["text"]


def test_tags_beside_some_of_their_columns():
    frame = TAGGED.join(Y[["billing", "login"]].add_prefix("tag_"))
    assert read(frame, labels="tag_*", text="text", id="id").X.shape == (24, 67)


def test_honest_features_stay():
    tags = ["rare" if row == 0 else ["warm", "cold"][row % 2] for row in range(24)]
    frame = pd.DataFrame({"tags": tags, "once": np.arange(24) == 0, "colour": ["red", "blue"] * 12})
    assert read(frame, tags="tags").feature_names == ["once", "colour=blue", "colour=red"]
    assert "login" in read(TWICE, tags="topics", text="text", id="id", numeric="login").feature_names


@pytest.mark.parametrize("options", [{}, {"ignore": "answer"}])
def test_rejected_labels_are_refused(options):
    with pytest.raises(InputError, match=r"'answer' holds 'accept', 'reject'.* Keep only the accepted lines"):
        read(INPUTS / "accept_reject.jsonl", tags="label", text="text", **options)


@pytest.mark.parametrize(
    ("yes", "no"), [(True, False), (1, 0), (1, -1), ("Yes", "No"), ("gut", "schlecht"), (0.9, 0.1)]
)
def test_other_spellings_of_a_verdict(yes, no):
    frame = VERDICTS.assign(ok=VERDICTS["answer"].map({"accept": yes, "reject": no})).drop(columns="answer")
    with pytest.raises(InputError, match=r"'ok' holds .* Keep only the accepted lines"):
        read(frame, tags="label", text="text")


def test_verdicts_on_whole_rows_and_on_rows_to_score():
    with pytest.raises(InputError, match="Keep only the accepted lines"):
        read(TAGGED.assign(answer=["accept", "accept", "ignore"] * 8), tags="topics", text="text")
    data = read(VERDICTS[VERDICTS["answer"] == "accept"], tags="label", text="text", id="text")
    assert (data.Y.shape, data.Y.sum()) == ((24, 3), 36)
    with pytest.raises(InputError, match="Keep only the accepted lines"):
        read(VERDICTS, data.layout, data.label_names)


@pytest.mark.parametrize("headings", [None, ["q1", "q2", "q3", "q4"]])
def test_a_list_beside_its_columns_whatever_their_headings(headings):
    frame = pd.read_csv(INPUTS / "select_multiple.csv", sep=";")
    if headings:
        frame.columns = ["text", "other", *headings, "_id"]
    data = read(frame, text="text", labels=headings or "area/*", id="_id")
    assert [column["name"] for column in data.layout["columns"]] == ["text"]
