"""Corrections, and outputs of `predict`, give what one sheet with the right tags would."""

import pandas as pd
import pytest
from reader_support import INPUTS, assert_holds, read, refusal, tags_of_rows

from lsmm import fit_model, save_model
from lsmm.cli import main

OPTIONS = {"tags": "tags", "text": "text", "id": "id"}
TICKETS = pd.read_csv(INPUTS / "tickets.csv")
TEXTS = ["late parcel", "wrong bill", "lost key"]
TAGGED = pd.DataFrame({"id": ["p", "q", "r"], "text": TEXTS, "tags": ["a", "b", "a;c"]})
TICKED = pd.DataFrame({"id": ["p", "q", "r"], "text": TEXTS, "a": [1, 0, 1], "b": [0, 1, 0]})


def sheet(**columns):
    return pd.DataFrame(columns)


def test_tags_replace_those_of_the_same_identifiers():
    right = TICKETS.set_index("id")
    right.update(pd.read_csv(INPUTS / "corrections.csv", index_col="id"))
    data = read(
        TICKETS.assign(tags=TICKETS["tags"].mask(TICKETS.index < 3, "wrong")),
        corrections=INPUTS / "corrections.csv",
        **OPTIONS,
    )
    expected = read(right.reset_index(), **OPTIONS)
    assert_holds(data, expected.X.toarray(), expected.Y)
    assert "changed the tags of 3 rows" in data.notices


def test_the_later_file_wins_and_labels_come_and_go():
    first, second = sheet(id=["q", "r"], tags=["a", "b"]), sheet(id=["r", "r", "p"], right=["b", "aa", "[]"])
    data = read(TAGGED, corrections=[first, second], **OPTIONS)
    assert (data.label_names, tags_of_rows(data)) == (["a", "aa", "b"], ["", "a", "aa;b"])


def test_untagged_rows_and_lines_of_one_row_are_corrected():
    rows = pd.concat([TAGGED.assign(tags=["a", "", ""]), TAGGED[:1].assign(tags="b")])
    data = read(rows, corrections=sheet(id=["p", "q", "r"], tags=["c", "a", ""]), empty_labels="untagged", **OPTIONS)
    assert (data.ids.tolist(), tags_of_rows(data)) == (["p", "q"], ["c", "a"])


def test_a_new_identifier_adds_a_row_if_it_has_the_features():
    lines = sheet(id=["q", "s"], tags=["a", "b"])
    data = read(TAGGED, corrections=lines, **OPTIONS)
    assert (len(data), "such as 's', and lacks their 'text'. They were left out" in data.notices) == (3, True)
    assert "lacks their 'text'" in refusal(TAGGED, corrections=lines[1:], **OPTIONS)
    data = read(TAGGED, corrections=lines.assign(text=["wrong bill", "new words"]), **OPTIONS)
    assert (data.texts["text"].tolist(), tags_of_rows(data)) == ([*TEXTS, "new words"], ["a", "a", "a;c", "b"])


def test_identifiers_must_be_there_and_mean_the_same_rows():
    assert "name it in `id`" in refusal(TAGGED.drop(columns="id"), corrections=TAGGED, tags="tags", text="text")
    assert "but another 'text'" in refusal(TAGGED, corrections=TAGGED.assign(text=TEXTS[::-1]), **OPTIONS)
    data = read(TAGGED.assign(id=["007", "008", "009"]), corrections=sheet(id=[8], tags=["a"]), **OPTIONS)
    assert tags_of_rows(data) == ["a", "a", "a;c"]


def test_the_same_identifier_in_a_second_file_points_to_corrections():
    later = TAGGED[1:2].assign(tags="c")
    assert "`corrections`" in refusal([TAGGED, later], **OPTIONS)
    assert tags_of_rows(read(TAGGED, corrections=later, **OPTIONS)) == ["a", "c", "a;c"]


def test_label_columns_are_corrected_by_columns_or_by_tags():
    options = {"labels": "a,b", "text": "text", "id": "id"}
    assert tags_of_rows(read(TICKED, corrections=sheet(id=["p"], b=[1]), **options)) == ["a;b", "b", "a"]
    lines = sheet(id=["p"], labels=["b;c"])
    assert "`empty_labels`" in refusal(TICKED, corrections=lines, **options)
    data = read(TICKED, corrections=lines, empty_labels="unknown", **options)
    assert tags_of_rows(data) == ["b;c", "b;c?", "a;c?"]
    assert tags_of_rows(read(TICKED, data.layout, data.label_names)) == ["a;c?", "b;c?", "a;c?"]


def test_codes_are_corrected_by_code_or_by_name():
    rows = TAGGED.assign(tags=["1", "2", "1;2"])
    names = {1: "late", 2: "bill"}
    for option in "label_names", "label_descriptions":
        data = read(rows, corrections=sheet(id=["p", "q"], tags=["2", "late"]), **{option: names}, **OPTIONS)
        assert (data.shown_labels, data.Y.tolist()) == (["late", "bill"], [[0, 1], [1, 0], [1, 1]])


@pytest.mark.parametrize("labels", ["a,b,c", -3])
@pytest.mark.parametrize(
    ("empty_labels", "right"),
    [("unknown", ["a;c?", "b;c?", "a;c?", "c"]), ("absent", ["a", "b", "a", "c"]), ("untagged", ["c"])],
)
def test_sheets_stack_with_a_new_label_column(labels, empty_labels, right):
    sheets = [TICKED, sheet(id=["s"], text=["new words"], a=[0], b=[0], c=[1])]
    assert "the label 'c' is missing" in refusal(sheets, labels=labels, text="text", id="id")
    assert tags_of_rows(read(sheets, labels=labels, text="text", id="id", empty_labels=empty_labels)) == right


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.lsmm"
    save_model(fit_model(read(TICKETS[:-4], **OPTIONS), "SoftKNN"), path)
    return path


@pytest.mark.parametrize(("suffix", "flags"), [("csv", []), ("xlsx", []), ("csv", ["--best", "2"])])
def test_a_corrected_output_of_predict(tmp_path, model, suffix, flags):
    new, written = tmp_path / "new.csv", tmp_path / f"out.{suffix}"
    TICKETS[-6:].to_csv(new, index=False)
    assert main(["predict", str(model), str(new), "--keep", "text", "--review", *flags, "-o", str(written)]) == 0
    reviewed = (pd.read_csv if suffix == "csv" else pd.read_excel)(written)
    reviewed["labels"] = ["billing", "", "account, billing", "vouchers;billing", "delivery", "account"]
    getattr(reviewed, "to_csv" if suffix == "csv" else "to_excel")(written, index=False)
    tags = ["billing", "[]", "account;billing", "billing;vouchers", "delivery", "account"]
    right = read(TICKETS.assign(tags=[*TICKETS["tags"][:-6], *tags]), **OPTIONS)
    for data in read(TICKETS[:-4], corrections=written, **OPTIONS), read([TICKETS[:-4], written], **OPTIONS):
        assert_holds(data, right.X.toarray(), right.Y)
        assert data.label_names == right.label_names
    alone = read(written, tags="labels", text="text", id="id")
    assert [column["name"] for column in alone.layout["columns"]] == ["text"]
    assert (
        tags_of_rows(alone) == tags_of_rows(read(written, right.layout, right.label_names)) == tags_of_rows(right)[-6:]
    )


def test_outputs_without_identifiers_are_further_rows():
    rows = TAGGED.drop(columns="id")
    output = sheet(row=[1], text=["new words"], labels=["b"], score_a=[0.1], score_b=[0.8])
    assert tags_of_rows(read([rows, output], tags="tags", text="text")) == ["a", "b", "a;c", "b"]
    assert "`keep`" in refusal([rows, output.drop(columns="text")], tags="tags", text="text")


def test_other_scores_stay_features():
    table = sheet(age=[0.5, 2], labels=["a", "b"], score_maths=[0.5, 0.7], confidence=[0.2, 0.9])
    assert read(table, tags="labels").feature_names == ["age", "score_maths", "confidence"]


def test_corrections_may_bring_the_first_tags():
    data = read(TAGGED.assign(tags=""), corrections=TAGGED[:2], empty_labels="untagged", **OPTIONS)
    assert tags_of_rows(data) == ["a", "b"]


def test_whole_codes_are_corrected_by_value():
    data = read(TAGGED.assign(tags=["1", "2", "1;2"]), corrections=sheet(id=["p"], tags=["2.0"]), **OPTIONS)
    assert (data.label_names, tags_of_rows(data)) == (["1", "2"], ["2", "2", "1;2"])


def test_an_output_whose_tags_were_all_replaced():
    output = TAGGED.rename(columns={"tags": "labels"}).assign(confidence=0.5, unfamiliar=0, score_x=0.25)
    assert [column["name"] for column in read(output, text="text", id="id").layout["columns"]] == ["text"]
