"""Given splits, repeats, nested searches, further metrics and sweeps, each against the same fits by hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import f1_score, multilabel_confusion_matrix
from studies_in_process import planned, run

from lsmm import BRKNN, LSMM, evaluate
from lsmm.errors import DataWarning, InputError
from lsmm.study.planning.manifest import manifest, manifest_files
from lsmm.study.planning.plan import Fit
from lsmm.study.results import open_table, read_design
from lsmm.study.steps.store import read_folds

pytestmark = pytest.mark.filterwarnings("ignore::lsmm.errors.DataWarning")

TOY = "datasets: [{name: toy, path: toy.npz}]\nfolds: 3\nholdout: 0.25\n"
GIVEN = "datasets: [{name: toy, path: train.npz, test: test.npz}]\nsplit: given\nholdout: 0.25\n"
SEARCHED = "methods: [BR-KNN, {name: Vote, classifier: lsmm.BRKNN, settings: {n_neighbors: [1, 4, 15]}}]\n"
OWN_CODE = """
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

seen = {}

def top_score(Y, scores, predictions):
    return scores[:, 0].mean()

class Dense(BaseEstimator):
    def fit(self, X, Y):
        seen[type(self).__name__] = X
        self.shares_ = Y.mean(axis=0)
        return self
    def predict_proba(self, X):
        return np.tile(self.shares_, (X.shape[0], 1))
    def predict(self, X):
        return (self.predict_proba(X) > 0.5).astype(int)

class Sparse(Dense):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
"""


@pytest.fixture
def own_code():
    Path("protocol_probes.py").write_text(OWN_CODE)
    import protocol_probes

    return protocol_probes


def by_hand(X, Y, train, test, n_neighbors, metrics=None):
    model = BRKNN(n_neighbors).fit(X[train], Y[train])
    return evaluate(Y[test], model.predict_proba(X[test]), model.predict(X[test]), metrics)


def scores_of(folder, method, fold):
    scores = open_table(folder, "scores").query("method == @method and fold == @fold")
    return dict(zip(scores["metric"], scores["value"], strict=True))


def rows_of(folder, table, fold):
    return open_table(folder, table).query("fold == @fold")["row"].to_numpy()


def choice(folder, fold):
    (row,) = open_table(folder, "search").query("chosen and fold == @fold").to_dict("records")
    return row, json.loads(row["settings"])["n_neighbors"]


def test_a_given_split_searches_in_the_training_rows_and_then_fits_them_all(toy):
    folder, training, test = run(GIVEN + SEARCHED), np.arange(80), np.arange(80, 120)
    held, (searched, k) = rows_of(folder, "holdouts", 0), choice(folder, 0)
    assert len(held) == 20
    assert held.max() < 80
    assert by_hand(*toy, np.setdiff1d(training, held), held, k).items() <= searched.items()
    assert scores_of(folder, "Vote", 0) == by_hand(*toy, training, test, k)
    assert open_table(folder, "folds")["fold"].tolist() == [-2] * 80 + [0] * 40
    assert (read_design(folder).given, read_design(folder).folds) == (True, 1)


def test_the_bootstrap_pairs_the_methods(toy):
    folder = run(GIVEN + "methods: [BR-KNN, ML-KNN, {name: Same, classifier: lsmm.BRKNN}]")
    losses = open_table(folder, "bootstrap").pivot(index="resample", columns="method", values="ranking_loss")
    assert_array_equal(losses["BR-KNN"], losses["Same"])
    assert losses["BR-KNN"].nunique() > 20
    assert losses["ML-KNN"].mean() == pytest.approx(scores_of(folder, "ML-KNN", 0)["ranking_loss"], abs=0.01)


def test_a_test_file_has_no_say_in_the_features_and_its_new_labels_count(own_code):
    lines = [f"{row % 7}.5,{'red' if row % 2 else 'blue'},{'a' if row % 3 else 'a;b'}" for row in range(30)]
    Path("train.csv").write_text("\n".join(["size,colour,tags", *lines]))
    Path("test.csv").write_text("colour,tags,size\ngreen,c,1.5\nred,b,2.5\n")
    folder = run(
        "datasets: [{name: t, path: train.csv, test: test.csv, tags: tags}]\nsplit: given\n"
        "methods: [{name: Probe, classifier: protocol_probes.Dense}]"
    )
    assert own_code.seen["Dense"].shape == (30, 3)
    assert open_table(folder, "labels")[["name", "positives"]].to_numpy().tolist() == [["a", 30], ["b", 11], ["c", 1]]
    assert open_table(folder, "label_counts")["false_negatives"].tolist() == [0, 1, 1]


def test_a_nested_search_never_sees_its_test_rows(toy):
    folder = run(TOY + SEARCHED + "nested: true\nrepeats: 2\nfolds_per_job: 4")
    assert open_table(folder, "folds")["fold"].min() == 0
    for fold in range(6):
        test, held, (searched, k) = (
            rows_of(folder, "folds", fold),
            rows_of(folder, "holdouts", fold),
            choice(folder, fold),
        )
        training = np.setdiff1d(np.arange(120), test)
        assert set(held) < set(training)
        assert by_hand(*toy, np.setdiff1d(training, held), held, k).items() <= searched.items()
        assert scores_of(folder, "Vote", fold) == by_hand(*toy, training, test, k)


def test_repeats_deal_new_folds_around_one_holdout(toy):
    once, twice = run(TOY + SEARCHED + "study: once"), run(TOY + SEARCHED + "study: twice\nrepeats: 2")
    first = open_table(twice, "scores").query("fold < 3").reset_index(drop=True)
    pd.testing.assert_frame_equal(first, open_table(once, "scores"))
    held, test = rows_of(twice, "folds", -1), rows_of(twice, "folds", 3)
    assert len(held) == 30
    assert sorted(np.concatenate([held, *(rows_of(twice, "folds", fold) for fold in (3, 4, 5))])) == list(range(120))
    assert set(test) != set(rows_of(twice, "folds", 0))
    assert scores_of(twice, "BR-KNN", 3) == by_hand(*toy, np.setdiff1d(np.arange(120), [*held, *test]), test, 10)


def test_the_kept_predictions_give_the_metrics_and_the_counts(toy, own_code):
    folder = run(TOY + SEARCHED + "metrics: [micro_f1, precision_at_2, protocol_probes.top_score]")
    kept = pd.read_parquet(folder / "predictions.parquet").query("method == 'Vote'")
    truth, scores, decisions = (np.stack(kept[column]) for column in ("truth", "scores", "decisions"))
    assert_array_equal(truth, toy[1][kept["row"]])
    last, reported = (kept["fold"] == 2).to_numpy(), scores_of(folder, "Vote", 2)
    assert list(reported) == list(read_design(folder).metrics)
    assert reported["micro_f1"] == pytest.approx(f1_score(truth[last], decisions[last], average="micro"))
    assert reported["protocol_probes.top_score"] == scores[last, 0].mean()
    assert open_table(folder, "all_metrics")["micro_f1"].iloc[-1] == reported["micro_f1"]
    counts = open_table(folder, "label_counts").query("method == 'Vote'")
    counts = counts[["true_negatives", "false_positives", "false_negatives", "true_positives"]]
    assert_array_equal(counts, multilabel_confusion_matrix(truth, decisions).reshape(-1, 4))


def test_what_is_reported_changes_no_fit(toy):
    plain, reported = (
        manifest(planned(TOY + SEARCHED + more))
        for more in ("", "metrics: [ndcg_at_2]\nshow: [Euclidean]\ncontrol: Vote")
    )
    assert manifest_files(plain, "search", "fits") == manifest_files(reported, "search", "fits")
    assert reported["config"]["show"] == ["BR-KNN", "Vote"]


def test_a_sweep_moves_one_setting_and_keeps_the_chosen_others(toy):
    folder = run(
        TOY
        + SEARCHED
        + "sensitivity: [{method: BR-KNN, settings: {neighbors: [3, 10]}},"
        + " {method: Vote, settings: {weights: [uniform, distance], neighbors: [2, 7]}}]"
    )
    test = rows_of(folder, "folds", 1)
    training = np.concatenate([rows_of(folder, "folds", fold) for fold in (0, 2)])
    swept = open_table(folder, "sweeps").query("fold == 1").set_index(["method", "setting_value"])
    assert len(swept) == 6
    for key, k in {("BR-KNN", "3"): 3, ("Vote", "7"): 7, ("Vote", '"distance"'): choice(folder, -1)[1]}.items():
        expected = by_hand(*toy, np.sort(training), test, k, ["coverage", "brier"])
        assert swept.loc[key, list(expected)].to_dict() == expected


def test_a_data_sets_name_sweeps_the_grid_of_the_one_method_that_is_drawn(toy):
    grid = "{lambda1: [1, 100], lambda2: [0.01, 1], max_iter: 3}"
    config = TOY + f"settings: {{LSMM-SE: {grid}, LSMM-CL: {grid}}}\nsensitivity: [toy]\n"
    folder = run(config + "methods: [ML-KNN-LSMM-SE, BR-KNN-LSMM-SE]")
    swept = open_table(folder, "sensitivity")
    assert (swept["method"].tolist(), len(open_table(folder, "sweeps"))) == (["BR-KNN-LSMM-SE"] * 12, 0)
    chosen = open_table(folder, "fits").query("method == 'BR-KNN-LSMM-SE'")["settings"].iloc[0]
    (at_chosen,) = swept[(swept["settings"] == chosen) & (swept["fold"] == 2)].to_dict("records")
    assert scores_of(folder, "BR-KNN-LSMM-SE", 2).items() <= at_chosen.items()
    others = planned(config + "methods: [BR-KNN, ML-KNN-LSMM-CL, ML-KNN-LSMM-SE]").fits
    assert [(fit.entry.name, sweep["classifier"]) for fit in others for sweep in fit.sweeps] == [("LSMM-CL", "ML-KNN")]


def test_the_clusters_of_kmeans_give_the_fits_that_lsmm_makes_alone(toy, monkeypatch):
    config = TOY + "methods: [BR-KNN-LSMM-CL]\nsettings: {LSMM-CL: {lambda1: 1, lambda2: 1, max_iter: 3%s}}"
    assert planned(config % "").fits[0].cluster_counts == [LSMM().n_clusters]
    assert planned(config % ", random_state: 1").fits[0].cluster_counts == []
    config %= ", n_clusters: [2, 4]"
    with monkeypatch.context() as patch:
        patch.setattr(Fit, "cluster_counts", [])
        alone = run(config + "\nstudy: alone")
    monkeypatch.delattr("lsmm.learners.lsmm.estimator.cluster_rows")
    served = run(config)
    for table in ("search", "scores"):
        pd.testing.assert_frame_equal(open_table(served, table), open_table(alone, table))


def test_a_learning_curve_trains_and_prepares_on_nested_subsets(toy):
    config = TOY.replace("toy.npz", "toy.npz, standardize: true") + SEARCHED
    config += "sensitivity: [{method: Vote, settings: {training_rows: [20, 40, 60, 61]}}]"
    with pytest.warns(DataWarning, match="only 60 training rows, so its sweep leaves out 61"):
        folder = run(config)
    swept = open_table(folder, "sweeps").query("fold == 1").set_index("setting_value")
    assert list(swept.index) == ["20", "40", "60"]
    assert scores_of(folder, "Vote", 1).items() <= swept.loc["60"].to_dict().items()

    (X, Y), test, subsets = toy, rows_of(folder, "folds", 1), []
    for size in (20, 40):
        _, fold, _ = read_folds(*Path().glob(f"results/_shared/*/*/folds-0-2-with-{size}.npz"))
        # The test rows show how the features were scaled, and so which rows the training rows are.
        scale = X[test].std(axis=0) / fold.X_test.std(axis=0)
        centre = X[test].mean(axis=0) - fold.X_test.mean(axis=0) * scale
        rows = cdist(fold.X_train * scale + centre, X).argmin(axis=1)
        assert_allclose([centre, scale], [X[rows].mean(axis=0), X[rows].std(axis=0)], atol=1e-9)
        expected = by_hand((X - centre) / scale, Y, rows, test, choice(folder, -1)[1], ["coverage", "brier"])
        assert swept.loc[str(size), list(expected)].to_dict() == pytest.approx(expected)
        subsets.append(set(rows))
    assert subsets[0] < subsets[1] < {*rows_of(folder, "folds", 0), *rows_of(folder, "folds", 2)}


def test_raw_features_are_unreduced_and_sparse_where_that_is_accepted(own_code):
    words = [f"w{row % 11} x{row % 7} y{row % 5},{'a' if row % 3 else 'b'}" for row in range(60)]
    Path("texts.csv").write_text("\n".join(["text,tags", *words]))
    item = "datasets: [{name: t, path: texts.csv, tags: tags, text: text, max_components: 4}]\nfolds: 2\n"
    probe = "{{name: {0}, classifier: protocol_probes.{0}, raw_features: {1}}}"
    run(item + f"methods: [{probe.format('Sparse', False)}]")
    assert own_code.seen["Sparse"].shape == (27, 4)
    run(item + f"methods: [{probe.format('Sparse', True)}, {probe.format('Dense', True)}]")
    assert sparse.issparse(own_code.seen["Sparse"])
    assert own_code.seen["Dense"].shape[1] > 20
    assert_array_equal(own_code.seen["Sparse"].toarray(), own_code.seen["Dense"])


def test_a_category_of_the_test_rows_alone_leaves_the_training_matrix_alone(own_code):
    def training_matrix(rare_row):
        colours = ["violet" if row == rare_row else ("red", "blue")[row % 2] for row in range(40)]
        lines = [f"{row % 7}.5,{colour},{'a' if row % 3 else 'b'}" for row, colour in enumerate(colours)]
        Path("d.csv").write_text("\n".join(["size,colour,tags", *lines]))
        folder = run(
            "datasets: [{name: d, path: d.csv, tags: tags}]\nfolds: 2\n"
            "methods: [{name: P, classifier: protocol_probes.Dense}]"
        )
        return own_code.seen["Dense"], rows_of(folder, "folds", 1)

    before, last_test_rows = training_matrix(None)
    assert_array_equal(training_matrix(last_test_rows[0])[0], before)


@pytest.mark.parametrize("select_by", ["hamming_loss", "precision_at_2", "protocol_probes.top_score"])
def test_select_by_names_the_criterion(toy, own_code, select_by):
    folder = run(TOY + SEARCHED + f"select_by: {select_by}")
    held = rows_of(folder, "folds", -1)
    training = np.setdiff1d(np.arange(120), held)
    values = {k: by_hand(*toy, training, held, k, [select_by])[select_by] for k in (1, 4, 15)}
    assert open_table(folder, "search")["criterion"].tolist() == pytest.approx(list(values.values()))
    best, second, _ = sorted(values.values(), reverse=select_by != "hamming_loss")
    row, k = choice(folder, -1)
    assert (values[k], row["margin"]) == pytest.approx((best, abs(best - second)))
    assert row["edge"] == ("" if k == 4 else "n_neighbors")
    assert read_design(folder).criterion.higher_is_better == (select_by != "hamming_loss")


def test_a_search_passes_over_collapsed_fits_without_a_warning_and_the_tables_mark_them(toy, recwarn):
    grid = "settings: {LSMM-SE-N: {lambda1: [1, 1e9]}}\nmethods: [BR-KNN-LSMM-SE-N]\n"
    folder = run(TOY + grid + "sensitivity: [{method: LSMM-SE-N, settings: {lambda1: [1, 1e9]}}]")
    search = open_table(folder, "search")
    assert search[["collapsed", "chosen"]].to_numpy().tolist() == [[False, True], [True, False]]
    assert open_table(folder, "sweeps")["collapsed"].tolist() == [False, True] * 3
    assert not [each for each in recwarn if "collapsed" in str(each.message)]
    with pytest.warns(Warning, match="collapsed") as caught:
        run(TOY + grid.replace("[1,", "[1e8,"))
    assert "found only collapsed fits" in str(caught[0].message)


def test_select_by_is_checked_and_refits_only_what_is_searched(toy):
    with pytest.raises(InputError, match=r"`select_by` names 'mean rank'.*Did you mean 'mean_rank'"):
        planned(TOY + "select_by: mean rank")
    usual, other = (planned(TOY + SEARCHED + more).fits for more in ("", "select_by: brier"))
    assert [one.folder == two.folder for one, two in zip(usual, other, strict=True)] == [True, False]
