"""Small invented files, as tagging tools and programs export them, with their right values."""

import numpy as np
import pandas as pd
import pytest
from reader_support import INPUTS, assert_holds, read

from lsmm import fit_model, save_model
from lsmm.cli import main
from lsmm.errors import InputError, TooLargeError

TOPICS = ["billing", "login", "shipping"]
JOBS = ["garden", "plumbing", "wiring"]
OPTIONS = ["Billing, fees or refunds", "Login", "Shipping"]


@pytest.fixture(scope="module")
def topics():
    lines = (INPUTS / "tag_slots.csv").read_text().splitlines()[1:]
    return [line.split(",")[0] for line in lines], [[topic in line.split(",") for topic in TOPICS] for line in lines]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("multihot_list.csv", {"labels": "labels", "text": "text"}),
        ("multihot_list.csv", {"tags": "labels", "text": "text"}),
        ("choices_object.csv", {"tags": "topic", "text": "text", "id": "id"}),
        ("dict_list.csv", {"tags": "genres", "text": "overview"}),
        ("angle_tags.csv", {"tags": "Tags", "text": "Title", "id": "Id"}),
        ("tag_slots.csv", {"tags": "label 1,label 2", "text": "text"}),
        ("tag_slots.csv", {"tags": "label *", "text": "text"}),
        ("fasttext.txt", {}),
        ("tagged.jsonl", {"tags": "label", "text": "text"}),
    ],
)
def test_one_data_set_in_many_spellings(topics, name, options):
    data = read(INPUTS / name, **options)
    assert data.label_names == (["labels_1", "labels_2", "labels_3"] if "multihot" in name else TOPICS)
    assert ([cells.tolist() for cells in data.texts.values()], data.Y.tolist()) == ([topics[0]], topics[1])
    assert data.Y.sum(axis=0).tolist() == [12, 12, 12]
    assert data.text_spans == [[0, data.X.shape[1]]]
    assert_holds(read(INPUTS / name, data.layout, data.label_names), data.X.toarray(), data.Y)


@pytest.mark.parametrize(
    ("name", "options", "labels", "rows"),
    [
        ("braces.csv", {"tags": "tags"}, "a b c", "110 100 000 011"),
        ("escaped_list.csv", {"tags": "tags"}, "children's men's news", "101 011 001"),
        ("wide_separators.csv", {"tags": "tags"}, "体育 新闻 财经", "110 010 101 101"),
        ("code_tags.csv", {"tags": "tags"}, "250 250.0 250.00 401.9", "0011 0100 1001"),
        ("tick_and_cross.csv", {"labels": "a,b"}, "a b", "10 01 00"),
        ("stray_quote.tsv", {"tags": "tags", "text": "text"}, "a b", "10 01 10 01 01"),
        ("brand_total.csv", {"labels": "a,b", "id": "brand"}, "a b", "10 01 11 10"),
        ("spaced.arff", {}, "a b", "10 01 11"),
        ("query_ids.svm", {}, "label1 label2", "11 01 10"),
        ("last_row.xlsx", {"tags": "tags"}, "a b", "10 01 10"),
    ],
)
def test_labels_and_rows(name, options, labels, rows):
    data = read(INPUTS / name, **options)
    assert data.label_names == labels.split()
    assert ["".join(map(str, row)) for row in data.Y] == rows.split()
    assert len(read(INPUTS / name, data.layout)) == len(data)


@pytest.mark.parametrize(
    ("name", "options", "labels"),
    [
        ("fasttext_commas.txt", {}, TOPICS),
        ("fasttext_commas.txt", {"tag_separator": ","}, TOPICS),
        ("fasttext_joined.txt", {"tag_separator": ","}, JOBS),
        ("formatted_codes.xlsx", {"tags": "tags", "text": "text", "id": "id"}, ["2.25", "4.10", "7.00"]),
        ("class_names.parquet", {"tags": "labels", "text": "text"}, JOBS),
        ("comma_in_option.csv", {"tags": "topics", "text": "text", "label_names": OPTIONS}, OPTIONS),
        ("comma_in_option.csv", {"tags": "topics", "text": "text", "label_descriptions": OPTIONS}, OPTIONS),
    ],
)
def test_tags_are_the_text_that_their_author_saw(name, options, labels):
    data = read(INPUTS / name, **options)
    assert (data.label_names, len(data), data.Y.sum(axis=0).tolist()) == (labels, 24, [12, 12, 12])
    again = read(INPUTS / name, data.layout, data.label_names)
    assert (again.label_names, again.Y.tolist()) == (labels, data.Y.tolist())


@pytest.mark.parametrize(
    ("name", "options", "labels"),
    [
        ("versions.txt", {}, ["03.2", "3.1", "3.10"]),
        ("wide_space.txt", {}, ["大阪\u3000料理", "大阪\u3000観光"]),
        ("recipes_cp1251.csv", {"tags": "tags", "text": "text"}, ["десерт", "суп"]),
    ],
)
def test_names_of_labels(name, options, labels):
    assert read(INPUTS / name, **options).label_names == labels


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("taxonomy_paths.csv", {"tags": "tags", "text": "text"}, "line 2: 'Outside', 'Other' could be .* one path"),
        ("stray_quote.csv", {"tags": "tags", "id": "title"}, "line 5: a quote is not closed"),
        ("fasttext_joined.txt", {}, "Set `tag_separator`"),
    ],
)
def test_files_that_leave_doubt(name, options, words):
    with pytest.raises(InputError, match=words):
        read(INPUTS / name, **options)


def test_an_option_that_was_cut_at_its_comma_is_named():
    notices = read(INPUTS / "comma_in_option.csv", tags="topics", text="text", id="id").notices
    assert "split at its comma ('Billing, fees or refunds'). If so, list the labels in `label_names`" in notices


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("day", ["day", "day, mostly", "=day;night", "NA", "[day]"])
def test_our_own_predictions_read_back(tmp_path, suffix, day):
    frame = pd.read_csv(INPUTS / "mentions.csv")
    frame = frame.assign(id="-" + frame["id"], tags=[[day] if tag == "day" else [tag] for tag in frame["tags"]])
    model = fit_model(read(frame, tags="tags", id="id"), "BR-KNN")
    new, written = tmp_path / "new.csv", tmp_path / f"p.{suffix}"
    frame.to_csv(new, index=False)
    save_model(model, tmp_path / "m.lsmm")
    assert main(["predict", str(tmp_path / "m.lsmm"), str(new), "--threshold", "0.65", "-o", str(written)]) == 0
    data, predicted = read(written, tags="labels"), model.predict(new, threshold=0.65)
    assert (data.label_names, data.ids.tolist()) == (model.label_names, frame["id"].tolist())
    np.testing.assert_array_equal(data.Y, predicted)
    assert not predicted.any(axis=1).all()


def test_unknown_cells_keep_their_rows():
    data = read(INPUTS / "partly_known.csv", labels=TOPICS, text="text", id="id", empty_labels="unknown")
    assert (len(data), (data.Y == 1).sum(), (data.Y == 0).sum(), np.isnan(data.Y).sum()) == (24, 22, 32, 18)
    np.testing.assert_array_equal(read(INPUTS / "partly_known.csv", data.layout, TOPICS).Y, data.Y)


def test_categories_of_a_parquet_file_count_once():
    assert len(read(INPUTS / "streets_category.parquet", tags="tags", ignore="street", max_megabytes=5)) == 3000


def test_decimal_identifiers_keep_their_digits():
    data = read(INPUTS / "orders_decimal.parquet", tags="tags", id="order")
    assert data.ids.tolist() == [str(7 * 10**19 + number) for number in range(4)]


def test_declared_categories_keep_their_case():
    data = read(INPUTS / "letter_case.csv", tags="tags", nominal="geno")
    assert data.feature_names == ["geno=AA", "geno=Aa", "geno=aa", "geno=BB", "v"]
    assert data.X[:, :4].argmax(axis=1).tolist() == [0, 1, 2, 1, 0, 3]
    assert "were merged ('Aa', 'aa'). To keep" in read(INPUTS / "letter_case.csv", tags="tags").notices


def test_numbered_columns_mean_that_there_is_no_header():
    data = read(INPUTS / "headerless_ids.tsv", tags="column2", text="column1")
    assert (data.Y.shape, data.Y.sum()) == ((25, 3), 39)
    with pytest.raises(InputError, match="set `header_row`, to 0"):
        read(INPUTS / "headerless_ids.tsv", tags="tags")


def test_white_space_separates_in_arff():
    data = read(INPUTS / "spaced.arff")
    assert data.feature_names == ["colour=red", "colour=light blue", "size"]
    assert_holds(data, [[1, 0, 1.5], [0, 1, 2.5], [1, 0, 3.5]])


def test_a_wide_file_has_no_record_for_each_unused_feature():
    data = read(INPUTS / "wide.svm")
    assert (data.X.shape, data.feature_names[-1], len(data.layout["columns"])) == ((2, 2_000_000), "x2000000", 1)
    np.testing.assert_array_equal(data.X.indices, [0, 1_999_999])


@pytest.mark.parametrize(("name", "size"), [("claimed_labels.svm", 200_000_000), ("claimed_shape.npz", 2_000_000_000)])
def test_a_claimed_size_is_refused_by_name(name, size):
    with pytest.raises(TooLargeError, match=f"{size} columns.*`max_columns`"):
        read(INPUTS / name)


def test_the_three_goemotions_files_read_alike(shared):
    options = {"tags": "column2", "text": "column1", "label_names": shared / "data/goemotions-labels.txt"}
    dev, test = (read(shared / f"data/goemotions-{part}.tsv", **options) for part in ("dev", "test"))
    assert (dev.Y.shape, test.Y.shape, dev.label_names[27]) == ((5426, 28), (5427, 28), "neutral")
    assert dev.label_names == test.label_names
    train = read(shared / "data/goemotions-train.tsv", dev.layout, dev.label_names)
    assert train.Y.shape == (43410, 28)
