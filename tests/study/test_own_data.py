"""A user's data set in a study: copies and groups, units, labels apart or unknown, names and encoders."""

from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from studies_in_process import planned, run

from lsmm import load_dataset
from lsmm._support.files import ROOT
from lsmm.errors import DataWarning, InputError
from lsmm.study.planning.manifest import manifest, manifest_files
from lsmm.study.planning.studies import Studies
from lsmm.study.results import open_table, read_provenance
from lsmm.study.steps.splitting import split_dataset
from lsmm.study.steps.store import read_folds

pytestmark = pytest.mark.filterwarnings("ignore::lsmm.errors.DataWarning")

TICKETS = f"name: t, path: {ROOT / 'examples/tickets.csv'}, tags: topics, text: message, id: ticket"
PROBE = "methods: [{name: P, classifier: data_probes.Probe, raw_features: true}]\nfolds: 2\nholdout: 0\n"
PROBE_CODE = """
import numpy as np
from sklearn.base import BaseEstimator

seen = {}

class Probe(BaseEstimator):
    takes_unknown_labels = True

    def fit(self, X, y, groups=None, name_matches=None):
        seen.update(X=X, y=y, groups=groups, name_matches=name_matches)
        self.n_labels_ = y.shape[1]
        return self
    def predict_proba(self, X, name_matches=None):
        seen["test_matches"] = name_matches
        return 1 / (1 + np.exp(-X[:, : self.n_labels_]))
    def predict(self, X, name_matches=None):
        return (X[:, : self.n_labels_] > 0).astype(int)
"""


@pytest.fixture
def seen():
    """What the last fit of the method P was given."""
    Path("data_probes.py").write_text(PROBE_CODE)
    import data_probes

    return data_probes.seen


def write_rows(X, Y, **columns):
    table = pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(Y).add_prefix("y").astype("Int64"))
    table.assign(**columns).to_csv("d.csv", index=False)
    return f"datasets: [{{name: d, path: d.csv, labels: 'y*'{''.join(f', {key}: {key}' for key in columns)}}}]\n"


def mean_auc(folder):
    return open_table(folder, "all_metrics")["macro_auc"].mean()


@pytest.mark.parametrize("protocol", ["", "split: stratified", "nested: true\nsplit: stratified\nrepeats: 2"])
@pytest.mark.parametrize("is_named", [False, True])
def test_copies_and_groups_stay_together_in_every_split(protocol, is_named):
    random, groups = np.random.default_rng(0), np.arange(400) % 100
    X, Y = random.normal(size=(100, 5))[groups], random.integers(2, size=(100, 8))[groups]
    item = write_rows(X + random.normal(0, 0.01, X.shape), Y, group=groups) if is_named else write_rows(X, Y)
    folder = run(f"{item}methods: [BR-KNN]\nneighbors: 3\nfolds: 3\nholdout: 0.2\n{protocol}")
    assert mean_auc(folder) < 0.55
    parts = pd.concat([open_table(folder, name).assign(table=name) for name in ("folds", "holdouts")])
    assert parts["table"].nunique() == 1 + ("nested" in protocol)
    assert set(parts.groupby(["table", "fold", groups[parts["row"].to_numpy(int)]]).size()) == {4}


def test_rows_that_repeat_by_nature_are_dealt_apart():
    X = np.random.default_rng(0).integers(2, size=(400, 3))
    folder = run(write_rows(X, X[:, :2] ^ X[:, 1:]) + "methods: [BR-KNN]\nfolds: 4\nholdout: 0")
    assert mean_auc(folder) == 1


def test_groups_reach_a_method_that_takes_them(toy, seen):
    X, Y = (np.tile(each[:30], (2, 1)) for each in toy)
    with pytest.warns(DataWarning, match="d: Copies and near copies are held out together"):
        run(write_rows(X, Y) + PROBE)
    assert_array_equal(seen["groups"][:, None] == seen["groups"], (seen["X"][:, None] == seen["X"]).all(axis=2))


def test_a_given_split_that_parts_copies_says_so(toy):
    (data,) = planned("datasets: [{name: toy, path: toy.npz, test: test.npz}]\nsplit: given").data
    with pytest.warns(DataWarning, match="some test rows have copies among the training rows"):
        assert split_dataset(data.source, data.split, [])["folds"] == [[-2] * 120 + [0] * 40]


def test_the_named_data_sets_keep_their_protocol():
    study = Studies([], {}).target("paper-extended")
    assert not any(
        fit.data.split.get("join_copies") or fit.preparation["features"]["standardize"] for fit in study.fits
    )


def test_a_column_in_other_units_is_standardized_unless_that_is_turned_off():
    X = np.random.default_rng(0).normal(size=(200, 4))
    config = write_rows(X * [1, 1, 1, 1e4], X[:, :2] > 0) + "methods: [ML-KNN]\nfolds: 2\nholdout: 0"
    assert mean_auc(run(config)) > 0.9
    assert mean_auc(run(config.replace("path:", "standardize: no, path:"))) < 0.6


def test_unknown_labels_count_neither_in_training_nor_in_scoring(seen):
    random = np.random.default_rng(0)
    X = random.normal(size=(120, 4))
    Y = np.where(random.random((120, 3)) < 0.3, np.nan, X[:, :3] + random.normal(size=(120, 3)) > 0)
    Y[:, 0] = X[:, 0] > 0
    item = write_rows(X, Y).replace("path:", "empty_labels: unknown, path:")
    folder = run(item + PROBE)
    test = open_table(folder, "folds").query("fold == 1")["row"].to_numpy()
    assert_array_equal(seen["y"], np.delete(Y, test, axis=0))
    aucs = [roc_auc_score(y[y == y], x[y == y]) for y, x in zip(Y[test].T, X[test, :3].T, strict=True)]
    assert open_table(folder, "all_metrics")["macro_auc"][1] == pytest.approx(np.mean(aucs))
    assert_allclose(open_table(folder, "labels")["frequency"], np.nanmean(Y, axis=0))
    counts = open_table(folder, "label_counts").filter(regex="true_|false_").sum(axis=1)
    assert_array_equal(counts, (Y == Y).sum(axis=0))
    assert mean_auc(run(item + "methods: [AutoLSMM]\nfolds: 2\nholdout: 0")) > 0.8
    with pytest.raises(InputError, match="BR-KNN needs every label of every row"):
        planned(item + "methods: [AutoLSMM, BR-KNN]")


def test_labels_in_files_of_their_own_give_the_same_scores(toy):
    for name, rows in {"train": slice(80), "test": slice(80, None)}.items():
        np.save(f"{name}-X.npy", toy[0][rows])
        np.save(f"{name}-Y.npy", toy[1][rows])
    config = "split: given\nmethods: [BR-KNN]\ndatasets: [{name: toy, %s}]"
    apart = "path: train-X.npy, test: test-X.npy, label_file: train-Y.npy"
    whole = open_table(run(config % "path: train.npz, test: test.npz"), "scores")
    assert open_table(run(config % f"{apart}, test_label_file: test-Y.npy"), "scores").equals(whole)
    with pytest.raises(InputError, match="needs a `test_label_file`"):
        planned(config % apart)
    with pytest.raises(InputError, match=r"no file .*none.npy. Mend its `test_label_file`"):
        planned(config % f"{apart}, test_label_file: none.npy")


def test_names_and_descriptions_are_matched_against_the_text(seen):
    label = load_dataset(ROOT / "examples/tickets.csv", tags="topics", text="message", id="ticket").label_names[0]
    run(f"datasets: [{{{TICKETS}}}]\n{PROBE}")
    plain = seen["name_matches"]
    assert plain.shape[:2] == seen["test_matches"].shape[:2] == seen["y"].shape
    Path("about.csv").write_text(f"label,description\n{label},please help me with my order\n")
    for described in ("about.csv", f"{{{label}: please help me with my order}}"):
        run(f"datasets: [{{{TICKETS}, label_descriptions: {described}}}]\n{PROBE}")
        assert not np.array_equal(seen["name_matches"][:, 0], plain[:, 0])


def test_autolsmm_finds_a_label_by_its_name_where_the_training_rows_lack_it():
    random, names = np.random.default_rng(0), ["garden", "plumbing", "wiring", "roofing", "painting", "heating"]
    for file, tags in {"train.csv": names[:-1] * 8, "test.csv": names * 4}.items():
        texts = [" ".join([*(f"w{word}" for word in random.choice(list(ascii_lowercase), 6)), tag]) for tag in tags]
        pd.DataFrame({"text": texts, "tags": tags}).to_csv(file, index=False)
    item = "datasets: [{name: t, path: train.csv, test: test.csv, text: text, tags: tags}]\n"
    counts = open_table(run(item + "split: given\nmethods: [AutoLSMM]"), "label_counts")
    assert counts["auc"].tolist() == [1] * 6


def test_a_data_set_is_embedded_once_by_a_model_that_is_downloaded():
    config = f"datasets: [{{{TICKETS}, encoder: all-MiniLM-L6-v2}}]\nmethods: [BR-KNN, AutoLSMM]\n"
    one, other = planned(config), planned(config + "folds: 3\nseed: 1")
    assert manifest_files(manifest(one), "encoder") == manifest_files(manifest(other), "encoder") != []
    assert one.data[0].embedding.download.startswith("data/downloads/encoders/all-MiniLM-L6-v2")
    with pytest.raises(InputError, match="emotions holds no raw text"):
        planned("datasets: [{name: emotions, encoder: all-MiniLM-L6-v2}]")


@pytest.mark.encoders
def test_embeddings_stand_beside_the_words_centred_on_the_training_rows():
    from lsmm.preparation.encoders import fetch_encoder

    fetch_encoder("all-MiniLM-L6-v2", "model")
    folder = run(f"datasets: [{{{TICKETS}, encoder: model, reduce: none}}]\nmethods: [BR-KNN]\nfolds: 2\nholdout: 0")
    fold, other = read_folds(*Path().glob("results/_shared/*/*/folds-0-1.npz"))
    vectors = np.load(*Path().glob("results/_shared/embeddings/*/embeddings.npz"))["embeddings"]
    centred = vectors[fold.test_rows] - vectors[other.test_rows].mean(axis=0)
    assert_allclose(fold.X_test[:, -384:], centred / np.linalg.norm(centred, axis=1, keepdims=True), atol=1e-5)
    assert read_provenance(folder)["encoders"] == {"t": None}


@pytest.mark.parametrize(("name", "size"), [("robotics", (2000, 225)), ("cooking", (15_404, 736))])
def test_a_set_of_raw_texts_is_named(shared, name, size):
    Path("data").mkdir()
    Path("data/downloads").symlink_to(shared / "data")
    (data,) = planned(f"datasets: [{name}]").data
    split = split_dataset(data.source, data.split, data.inputs)
    assert (split["rows"], len(split["labels"])) == size
