"""An older model reads its training file as it did, though a new fit would read or refuse it otherwise."""

from reader_support import INPUTS, assert_holds, read, workbook, write

from lsmm.storage.migrations.named_model import layout_from_format_2, layout_from_format_3


def as_format_2_read(path, columns, label_names, tags="tags", **more):
    labels = {"columns": [tags], "are_tags": True, "empty_labels": None, "tag_separator": None, "names": {}}
    layout = {"version": 1, "columns": columns, "labels": labels | {"crosses_for_no": []}, **more}
    return read(path, layout_from_format_2({"layout": layout, "label_names": label_names})["layout"], label_names)


def test_blank_tags_repeated_identifiers_and_percent_formats(tmp_path):
    rows = [["id", "v", "tags"], ["p", 0.5, "a"], ["p", 0.25, None]]
    data = as_format_2_read(
        workbook(tmp_path / "a.xlsx", "0%", data=rows), [{"name": "v", "kind": "numeric"}], ["a"], id="id"
    )
    assert_holds(data, [[0.5], [0.25]], [[1], [0]])


def test_cyrillic_that_was_misread():
    names = [name.encode("cp1251").decode("cp1252") for name in ("десерт", "суп")]
    data = as_format_2_read(INPUTS / "recipes_cp1251.csv", [{"name": "text", "kind": "text", "values": ["xx"]}], names)
    assert (data.label_names, data.Y.sum(axis=0).tolist()) == (names, [4, 4])


def test_fasttext_labels_that_were_read_as_numbers(tmp_path):
    path = write(tmp_path, "a.txt", "__label__01 rain\n__label__02 goal\n")
    columns, positional = [{"name": "text", "kind": "text", "values": ["rain"]}], {"format": "fasttext", "width": 0}
    assert_holds(
        as_format_2_read(path, columns, ["1", "2"], "labels_1", positional=positional), [[1], [0]], [[1, 0], [0, 1]]
    )


def test_tags_that_a_sheet_rounded(tmp_path):
    path = workbook(tmp_path / "a.xlsx", "0.0", data=[["v", "tags"], [2, 4.11], [5, 4.12], [7, 4.26]])
    layout = layout_from_format_3({"layout": read(path, tags="tags").layout})["layout"]
    data = read(path, layout, ["4.1", "4.3"])
    assert (data.label_names, data.Y.tolist()) == (["4.1", "4.3"], [[1, 0], [1, 0], [0, 1]])
