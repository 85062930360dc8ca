"""One identifier is one row, and labels in a file of their own find their rows."""

import numpy as np
import pandas as pd
import pytest
from reader_support import INPUTS, assert_holds, read, refusal, tags_of_rows, write
from scipy import sparse

from lsmm.errors import InputError

TICKETS = {"tags": "topics", "text": "text", "id": "id"}
WHOLE = read(INPUTS / "tags_twice.csv", **TICKETS)
X = np.array([[0.5, 2], [3, 0], [7, 1.5]])


@pytest.mark.parametrize("id", ["id", None])
def test_lines_that_share_an_identifier_merge_their_tags(id):
    data = read(INPUTS / "long_form.csv", tags="tag", text="text", id=id)
    for each in data, read(INPUTS / "long_form.csv", data.layout, data.label_names):
        assert_holds(each, WHOLE.X.toarray(), WHOLE.Y)
        assert each.ids.tolist() == WHOLE.ids.tolist()
    assert len(read(INPUTS / "long_form.csv", data.layout)) == 36


def test_a_line_for_each_tag_without_an_identifier_is_pointed_out():
    data = read(INPUTS / "long_form.csv", tags="tag", text="text", ignore="id")
    assert "line 6 has the same features as line 5, but another tag (12 such lines" in data.notices


@pytest.mark.parametrize("id", ["id", None])
def test_an_identifier_in_two_files_is_refused(id):
    with pytest.raises(InputError, match=r"corrections.csv, line 2 has the same 'id' as .*plants.csv, line 3, 'rose'"):
        read([INPUTS / "plants.csv", INPUTS / "plants_corrections.csv"], tags="tags", id=id)


@pytest.mark.parametrize(
    ("content", "words"),
    [("k,u,v,a\np,2,5,1\np,2,7,1\n", "'p', but another 'v'"), ("k,v,a\np,2,1\np,2,0\n", "opposite answer for 'a'")],
)
def test_other_clashes(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path, "a.csv", content), labels="a", id="k")


def test_empty_identifiers_and_those_of_other_things_join_nothing(tmp_path):
    assert len(read(write(tmp_path, "a.csv", "k,v,t\n,2,a\n,2,b\n"), tags="t", id="k")) == 2
    path = write(tmp_path, "a.csv", "customer_id,v,t\n7,2,a\n7,5,b\n")
    data = read(path, tags="t")
    assert len(data) == len(read(path, data.layout, data.label_names)) == 2


@pytest.mark.parametrize("options", [TICKETS, {"text": "text"}])
def test_a_label_file_is_joined_by_the_identifier(options):
    data = read(INPUTS / "split_texts.csv", label_file=INPUTS / "split_tags.csv", **options)
    again = read(INPUTS / "split_texts.csv", data.layout, data.label_names, label_file=INPUTS / "split_tags.csv")
    for each in data, again:
        assert_holds(each, WHOLE.X.toarray(), WHOLE.Y)
        assert (each.ids[0], each.label_names, each.Y[0].tolist()) == ("t01", WHOLE.label_names, [1, 0, 0])


def test_a_label_file_may_have_a_line_for_each_tag():
    data = read(INPUTS / "split_texts.csv", label_file=INPUTS / "long_form.csv", tags="tag", text="text", id="id")
    assert_holds(data, WHOLE.X.toarray(), WHOLE.Y)


def test_a_label_file_may_have_a_label_without_any_answer(tmp_path):
    np.save(tmp_path / "x.npy", X)
    data = read(tmp_path / "x.npy", label_file=write(tmp_path, "y.csv", "a,b\n1,\n0,\n1,\n"), empty_labels="unknown")
    assert data.label_names == ["a", "b"]
    np.testing.assert_array_equal(data.Y, [[1, np.nan], [0, np.nan], [1, np.nan]])


def test_a_label_file_replaces_the_labels_beside_the_features():
    assert read(INPUTS / "tags_twice.csv", label_file=INPUTS / "split_tags.csv", **TICKETS).X.shape == (24, 67)


@pytest.mark.parametrize("files", [("pair_X.npz", "pair_Y.npz"), ("split_texts.csv", "split_tags.csv")])
def test_features_and_labels_given_as_two_files_point_to_the_option(files):
    with pytest.raises(InputError, match="`label_file`"):
        read([INPUTS / name for name in files])


def test_two_sparse_matrices():
    data = read(INPUTS / "pair_X.npz", label_file=INPUTS / "pair_Y.npz")
    assert_holds(data, *(sparse.load_npz(INPUTS / name).toarray() for name in ("pair_X.npz", "pair_Y.npz")))
    assert (data.X.shape, data.Y.shape, data.Y.sum()) == ((24, 6), (24, 3), 36)


@pytest.mark.parametrize(
    "content", ["id,site,t\np,n,a\nq,n,a;b\nr,s,b\n", "site,id,a,b\nn,p,1,0\nn,q,1,1\n\ns,r,0,1\n"], ids=["tags", "0/1"]
)
def test_embeddings_with_a_table_of_labels(tmp_path, content):
    np.save(tmp_path / "x.npy", X.astype(np.float32))
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_array(X))
    files = tmp_path / "x.npy", tmp_path / "x.npz"
    for path in files:
        data = read(path, label_file=write(tmp_path, "y.csv", content), id="id", group="site")
        assert_holds(data, X, [[1, 0], [1, 1], [0, 1]])
        assert (data.label_names, data.ids.tolist(), data.groups.tolist()) == (["a", "b"], list("pqr"), list("nns"))
        for new in files:
            assert_holds(read(new, data.layout), X)
            assert_holds(read(new, data.layout, data.label_names, label_file=tmp_path / "y.csv"), X, data.Y)


@pytest.mark.parametrize(("header", "options"), [("t\n", {}), ("", {"header_row": 0, "tags": "column1"})])
def test_a_label_file_of_bare_lines(tmp_path, header, options):
    np.save(tmp_path / "x.npy", X)
    data = read(tmp_path / "x.npy", label_file=write(tmp_path, "y.txt", header + "a,b\nb\na,b,c\n"), **options)
    assert_holds(data, X, [[1, 1, 0], [0, 1, 0], [1, 1, 1]])


def test_labels_in_a_dataframe_of_their_own():
    texts, tags = (pd.read_csv(INPUTS / f"split_{part}.csv") for part in ("texts", "tags"))
    assert_holds(read(texts, label_file=tags, **TICKETS), WHOLE.X.toarray(), WHOLE.Y)


def test_an_empty_line_of_a_label_file_holds_its_place(tmp_path):
    np.save(tmp_path / "x.npy", X)
    data = read(tmp_path / "x.npy", label_file=write(tmp_path, "y.csv", "t\na\n\nb\n"), empty_labels="untagged")
    assert_holds(data, X[[0, 2]], [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("k,t\nq,a\np,b\n", "row 3: .*y.csv has no labels for the 'k' 'r'.*`empty_labels`"),
        ("k,t\nq,a\np,b\ns,a\nR,a\n", "line 5: no row of .* has the 'k' 'R', but one has 'r'"),
        ("t\na\nb\n", "has 3 rows and .* has 2, so they cannot be joined by position"),
        ("ticket,t\nq,a\np,b\nr,a\n", "has its 'ticket' in another order"),
    ],
)
def test_label_files_that_do_not_fit(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read(
            pd.DataFrame({"k": list("pqr"), "v": X[:, 0]}),
            label_file=write(tmp_path, "y.csv", content),
            tags="t",
            id="k",
        )


@pytest.mark.parametrize(("option", "last"), [("absent", [[0, 0]]), ("untagged", []), ("unknown", [[np.nan] * 2])])
def test_rows_that_a_label_file_lacks(tmp_path, option, last):
    frame, labels = pd.DataFrame({"k": list("pqr"), "v": X[:, 0]}), write(tmp_path, "y.csv", "k,t\nq,a\np,b\n")
    data = read(frame, label_file=labels, tags="t", id="k", empty_labels=option)
    np.testing.assert_array_equal(data.Y, [[0, 1], [1, 0], *last])


def test_a_label_file_may_have_spare_identifiers():
    data = read(INPUTS / "texts_subset.csv", label_file=INPUTS / "labels_all.csv", text="text", tags="tags", id="id")
    right = pd.read_csv(INPUTS / "labels_all.csv", index_col="id")["tags"]
    assert (len(data), tags_of_rows(data)) == (22, right[data.ids].tolist())
    assert "8 spare identifiers" in data.notices
    lines = pd.DataFrame({"k": list("sqp"), "t": list("cba")})
    assert read(pd.DataFrame({"k": list("pq"), "v": [0.5, 2]}), label_file=lines, id="k").label_names == ["a", "b"]


@pytest.mark.parametrize("form", ["csv", "parquet", "frame", "reset"])
def test_a_shuffled_index_is_not_joined_by_position(tmp_path, form):
    np.save(tmp_path / "x.npy", X)

    def saved(labels):
        if form in ("frame", "reset"):
            return labels.reset_index() if form == "reset" else labels
        getattr(labels, f"to_{form}")(tmp_path / f"y.{form}")
        return tmp_path / f"y.{form}"

    shuffled = pd.DataFrame({"t": list("abc")}).iloc[[1, 2, 0]]
    message = refusal(tmp_path / "x.npy", label_file=saved(shuffled), tags="t")
    column = message.split("name '")[-1].removesuffix("' in `ignore`.")
    assert tags_of_rows(read(tmp_path / "x.npy", label_file=saved(shuffled), tags="t", ignore=column)) == list("bca")
    assert tags_of_rows(read(tmp_path / "x.npy", label_file=saved(shuffled.sort_index()), tags="t")) == list("abc")


def test_frames_that_were_shuffled_alike_are_joined():
    rows = pd.DataFrame({"v": X[:, 0], "t": list("abc")}).iloc[[1, 2, 0]]
    assert tags_of_rows(read(rows[["v"]], label_file=rows[["t"]])) == list("bca")


def test_annotators_who_disagree_are_counted():
    path = INPUTS / "annotators_union.csv"
    disagreed = (pd.read_csv(path).groupby("id")["topic"].nunique() > 1).sum()
    data = read(path, text="text", tags="topic", id="id", ignore="annotator")
    assert f"{disagreed} rows whose merged lines had other tags" in data.notices


def test_a_column_that_never_varies_is_no_identifier():
    data = read(INPUTS / "choice_export.jsonl", text="text", tags="accept")
    assert data.ids is None
    assert read(INPUTS / "choice_new.jsonl", data.layout).ids is None
