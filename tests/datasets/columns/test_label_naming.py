"""No list puts a name on another label, or changes how the data's tags are read."""

import json

import pandas as pd
import pytest
from reader_support import BICYCLES, INPUTS, read, refusal, tag_counts, tags_of_rows, workbook, write

from lsmm import fit_model, load_model, save_model
from lsmm.errors import InputError

NAMES = ["account", "billing", "delivery"]
RIGHT = ["account", "billing", "delivery", "billing;delivery"]


def named(cells, **options):
    return read(pd.DataFrame({"v": [row + 0.5 for row in range(len(cells))], "t": cells}), tags="t", **options)


def test_a_heading_names_no_label():
    data = read(INPUTS / "numbered.csv", text="message", tags="topics", label_names=INPUTS / "names_with_heading.csv")
    assert (data.label_names, tags_of_rows(data)) == (NAMES, RIGHT)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# our topics\naccount\nbilling\ndelivery"),
        ("a.txt", "Topics:\n- account\n- billing\n- delivery"),
        ("a.txt", "account: logins\nbilling: fees, refunds\ndelivery: parcels"),
        ("a.txt", "2: delivery\n0: account\n1: billing"),
        ("a.txt", "Themen\n0 account\n1 billing\n2 delivery"),
        ("a.txt", "delivery=2\naccount=0\nbilling=1"),
        ("a.txt", "delivery\t2\naccount\t0\nbilling\t1"),
        ("a.yaml", "---\n# ours\n- account\n- billing\n- delivery"),
        ("a.yaml", "path: here\nnames:\n  2: delivery\n  0: account\n  1: billing"),
        ("a.json", json.dumps([{"id": 2 - n, "name": name} for n, name in enumerate(NAMES[::-1])])),
        ("a.json", json.dumps({"labels": NAMES})),
        ("a.csv", "name,description\naccount,logins\nbilling,fees\ndelivery,parcels"),
        ("a.csv", "Nr;Bezeichnung\n02;delivery\n00;account\n01;billing"),
        ("a.csv", "code,name,state\n2,delivery,ok\n0,account,ok\n1,billing,ok"),
        ("a.csv", "label,code\ndelivery,2.0\naccount,0.0\nbilling,1.0"),
        ("a.csv", ",code,name,rows\n0,2,delivery,2\n1,0,account,1\n2,1,billing,2"),
        ("a.csv", ",0\n0,account\n1,billing\n2,delivery"),
        ("a.csv", "code,description\n2,delivery\n0,account\n1,billing"),
        ("a.csv", "label,name\n2,delivery\n0,account\n1,billing"),
    ],
)
def test_forms_of_a_list_of_names(tmp_path, name, content):
    path = write(tmp_path, name, content)
    data = read(INPUTS / "numbered.csv", text="message", tags="topics", label_names=path)
    assert (data.label_names, tags_of_rows(data)) == (NAMES, RIGHT)
    assert "ok" not in (data.label_descriptions or [])
    assert tags_of_rows(read(INPUTS / "numbered.csv", data.layout, NAMES, label_names=path)) == RIGHT


@pytest.mark.parametrize(
    ("cells", "content", "words"),
    [
        (["0", "1", "2"], "Themen\naccount\nbilling\ndelivery", "'Themen' may be a heading"),
        (["1", "2"], "account\nbilling\ndelivery", "may count from 1"),
        (["1", "2", "3"], "account\nbilling\ndelivery", "no name for the tags '3'"),
    ],
)
def test_positions_in_doubt_are_settled_by_numbers(tmp_path, cells, content, words):
    frame = pd.DataFrame({"v": [0.5] * len(cells), "t": cells})
    message = refusal(frame, tags="t", label_names=write(tmp_path, "a.txt", content))
    assert words in message
    assert f"the line '{cells[0]},NAME'" in message
    pairs = dict(enumerate(NAMES, int(cells[0])))
    for given in pairs, write(tmp_path, "a.txt", "".join(f"{code},{name}\n" for code, name in pairs.items())):
        assert tags_of_rows(named(cells, label_names=given)) == NAMES[: len(cells)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('["account", null, "billing", "delivery"]', "has no name"),
        ('["account", "billing",\n"deliv', "not whole JSON"),
        ("id,code,name\n0,1,a\n1,2,b\n2,0,c", "two columns"),
    ],
)
def test_lists_that_leave_doubt(tmp_path, content, words):
    path = write(tmp_path, "a.txt", content)
    assert words in refusal(INPUTS / "numbered.csv", text="message", tags="topics", label_names=path)


def test_codes_are_matched_by_value(tmp_path):
    rows = pd.read_csv(INPUTS / "codeframe.csv")
    book = workbook(tmp_path / "a.xlsx", codes=[["Our code frame"], [*rows], *rows.to_numpy().tolist()])
    for path in INPUTS / "codeframe.csv", book:
        data = read(INPUTS / "coded.csv", text="text", tags="code*", id="id", label_names=path)
        assert tag_counts(data) == tag_counts(read(INPUTS / "coded.csv", data.layout, data.label_names)) == BICYCLES
        assert data.label_names == list(BICYCLES[1])
    assert tags_of_rows(named(["4.1", "4.10"], label_names={"4.10": "b", "4.1": "a"})) == ["a", "b"]


@pytest.mark.parametrize("vocabulary", ["uri_vocab.tsv", "uri_vocab.csv"])
def test_a_vocabulary_names_uris(vocabulary):
    options = {"text": "text", "tags": "subject_uris"}
    plain = read(INPUTS / "uri_docs.csv", **options)
    data = read(INPUTS / "uri_docs.csv", label_descriptions=INPUTS / vocabulary, **options)
    assert (data.label_names, data.Y.tolist()) == (plain.label_names, plain.Y.tolist())
    assert (data.shown_labels, data.Y.sum(axis=0).tolist()) == (list(BICYCLES[1]), list(BICYCLES[1].values()))
    assert tag_counts(read(INPUTS / "uri_docs.csv", label_names=INPUTS / vocabulary, **options)) == BICYCLES


def test_the_names_of_codes_are_evidence_and_are_saved(tmp_path):
    data = read(INPUTS / "coded.csv", text="text", tags="code*", id="id", label_descriptions=INPUTS / "codeframe.csv")
    save_model(fit_model(data), tmp_path / "m.lsmm")
    model = load_model(tmp_path / "m.lsmm")
    assert (model.label_names, model.shown_labels) == (["1", "2", "3", "4"], list(BICYCLES[1]))
    assert (model.matcher.names_, model.matcher.named_.all()) == (model.shown_labels, True)


@pytest.mark.parametrize("option", ["label_names", "label_descriptions"])
def test_a_list_neither_respells_nor_joins_tags(option):
    cells = ["log in, billing", "billing", "log in"]
    assert named(cells, **{option: ["BILLING", "Log_In"]}).label_names == ["billing", "log in"]
    assert "holds the label 'log in' and more" in refusal(
        pd.DataFrame({"v": [0.5] * 3, "t": cells}), tags="t", **{option: ["billing", "log in", "log in, billing"]}
    )


def test_descriptions_of_unknown_headings_need_a_header(tmp_path):
    frame = pd.DataFrame({"v": [0.5, 2], "t": ["a b", "c d"]})
    path = write(tmp_path, "a.csv", "Thema,Erklärung\na b,eins\nc d,zwei")
    assert "header out of the words code, name" in refusal(frame, tags="t", label_descriptions=path)
    path = write(tmp_path, "a.csv", "name,description\na b,eins\nc d,zwei")
    assert read(frame, tags="t", label_descriptions=path).label_descriptions == ["eins", "zwei"]


def columns(*headings):
    return pd.DataFrame({"v": [0.5, 2, 7], **{name: [row == n for row in range(3)] for n, name in enumerate(headings)}})


@pytest.mark.parametrize(
    ("headings", "names"),
    [
        (NAMES, NAMES[::-1]),
        ([f"tag_{name}" for name in NAMES], NAMES[::-1]),
        ([f"Area (choice={name})" for name in NAMES], NAMES[::-1]),
        (["q1", "q2", "q3"], NAMES),
        (["q7", "q3", "q5"], {3: "billing", 5: "delivery", 7: "account"}),
        (["Konto", "Geld", "Post"], {"Post": "delivery", "Geld": "billing", "Konto": "account"}),
    ],
)
def test_label_columns_find_their_names(headings, names):
    data = read(columns(*headings), labels=headings, label_names=names)
    again = read(columns(*headings), data.layout, data.label_names, labels=headings[::-1])
    assert tags_of_rows(data) == tags_of_rows(again) == NAMES


@pytest.mark.parametrize(
    ("headings", "names"),
    [(NAMES, ["delivery", "biling", "account"]), (["Konto", "Geld", "Post"], NAMES), (["q3", "q1", "q2"], NAMES)],
)
def test_label_columns_are_not_renamed_by_a_position_in_doubt(headings, names):
    assert "pair them, as in" in refusal(columns(*headings), labels=headings, label_names=names)


@pytest.mark.parametrize("options", [{"tags": "a"}, {"labels": "a,b"}, {"tags": "a,b", "empty_labels": "untagged"}])
def test_a_sheet_without_any_tag(tmp_path, options):
    path = write(tmp_path, "a.csv", "v,a,b\n2,,\n5,,\n")
    message = refusal(path, label_descriptions=write(tmp_path, "a.txt", "billing\n"), **options)
    assert "no row is tagged yet" in message
    assert "About ten rows are enough to start" in message


def test_no_model_is_fitted_to_a_sheet_of_zeros():
    with pytest.raises(InputError, match="no row is tagged yet"):
        fit_model(read(columns().assign(a=0, b=0), labels="a,b"))


def test_a_list_with_more_names_than_columns():
    data = read(columns(*NAMES), labels=NAMES, label_names=["damage", *NAMES])
    older = data.layout["labels"] | {"names": dict(zip("0123", data.label_names, strict=True)), "without_column": []}
    for layout in data.layout, data.layout | {"labels": older}:
        again = read(columns(*NAMES), layout, data.label_names)
        assert (again.label_names, tags_of_rows(again)) == (["damage", *NAMES], NAMES)
