"""The report of a researcher's own study: their control, protocol, metrics, labels and sweeps."""

import json
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from made_up_studies import AWKWARD_NAMES, add_tables, made_up_study, study_tables, table_rows

from lsmm.evaluation.statistics import control_difference, critical_difference
from lsmm.papers.report import report_of
from lsmm.reporting.canvas import file_stems
from lsmm.reporting.labels import frequency_figures
from lsmm.reporting.report import findings
from lsmm.reporting.settings import COLLAPSE_MARK, sensitivity_figure, sweep_figures
from lsmm.reporting.significance import rank_figures
from lsmm.reporting.table import MISSING
from lsmm.reporting.training import time_figure

DATASETS = ["emotions", *"bcdef"]
MERIT = {"BR-KNN-Mine": 0.7, "BR-KNN-Mine-N": 0.6, "LIFT": 0.8}
SHOWN = ["BR-KNN-Mine", "LIFT", "BR-KNN-Mine-N", "BR-KNN"]


def score(dataset, method, metric, fold, settings):
    return MERIT.get(method, 0.5) + 0.01 * (fold - 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("own")


@pytest.fixture(scope="module")
def study(folder):
    learners = ["Euclidean", "LSMM-SE", "Mine", "Mine-N"]
    study = made_up_study(
        folder, DATASETS, learners, ["LIFT"], score=score, show=SHOWN, control=SHOWN[0], study="paper"
    )
    own_metric = study.scores.query("metric == 'coverage'").assign(metric="mine.Cost")
    counts = [
        (dataset, method, label, *((30, 10, 20, 940, 0.9) if (method, label) == ("LIFT", 1) else (5, 5, 45, 945, 0.6)))
        for dataset, method, label in product(DATASETS, [*SHOWN[:3], "ML-KNN"], range(2))
    ]
    labels = [(name, *each) for name in DATASETS for each in [(0, "=rare", 6, 0.005), (1, "common", 600, 0.5)]]
    sweeps = [
        ("b", method, fold, setting, json.dumps(value), 0.5 + place / 10 + fold / 100)
        for method, setting, values in [
            ("BR-KNN", "neighbors", [20, 5]),
            ("BR-KNN-Mine", "neighbors", [5, 100, 20]),
            ("LIFT", "kernel", ["rbf", None]),
            ("ML-KNN", "hidden", [1, 2]),
        ]
        for (place, value), fold in product(enumerate(values), range(3))
    ]
    return add_tables(
        folder,
        {"metrics": {"mine.Cost": ["Cost & risk", False]}},
        scores=pd.concat([study.scores, own_metric]),
        fits=study.fits.assign(measured_in=np.where(study.fits["method"] == "LIFT", "earlier", "")),
        labels=pd.DataFrame(labels, columns=study.labels.columns),
        label_counts=pd.DataFrame(counts, columns=study.label_counts.columns),
        sweeps=pd.DataFrame(sweeps, columns=[*study.sweeps.columns.drop("collapsed"), "average_precision"]),
    )


@pytest.fixture(scope="module")
def tables(study):
    return study_tables(study)


def test_only_the_shown_methods_are_tested_and_no_file_speaks_of_the_paper(study, folder):
    report_of(folder).write_tables(folder / "tables")
    files = list((folder / "tables").glob("*.*"))
    assert set(study.tests["method"]) == set(SHOWN)
    assert not [file.name for file in files if re.search("LSMM|ML-KNN|Mao|the paper", file.read_text("utf-8"))]
    assert set(study.friedman["critical_difference"].round(9)) == {round(critical_difference(4, 6), 9)}
    assert findings(study)[0].startswith("Only the 4 methods")


def test_the_score_table_carries_the_controls_marks_in_each_metrics_direction(tables):
    rows = table_rows(tables["scores"])
    assert [rows["Average precision ↑", method][0] for method in SHOWN] == [
        f"{start} ± 0.010" for start in ("0.700", "◦ 0.800", "• 0.600", "• 0.500")
    ]
    assert [method for band, method in rows if band == "Cost & risk ↓"] == SHOWN
    assert rows["Cost & risk ↓", "LIFT"][0] == "• 0.800 ± 0.010"
    assert "BR-KNN-Mine is significantly better (worse), by the t-test corrected" in tables["scores"].caption


def test_the_control_against_each_rival(study, tables):
    rows = table_rows(tables["control"])
    assert rows["Average precision ↑", "BR-KNN"] == ["6 / 0 / 0", "+0.200", "0.031", "0.094"]
    assert rows["Cost & risk ↓", "BR-KNN"][:2] == ["0 / 0 / 6", "+0.200"]
    assert "in 60 of 126 cases and worse in 66" in findings(study)[2]


def test_the_bonferroni_dunn_bar_lies_around_the_control(study):
    name, figure, _ = next(rank_figures(study))
    (bar,) = (line.get_xdata() for line in figure.axes[0].lines if line.get_zorder() == 3)
    assert name == "control_hamming_loss"
    assert list(bar) == pytest.approx([3 - control_difference(4, 6), 4])


def test_any_method_beside_its_variant_gets_the_ablation_table(tables, tmp_path):
    assert table_rows(tables["table4"])["Macro-F1 ↑", "BR-KNN-Mine-N"][0] == "• 0.600 ± 0.010"
    alone = study_tables(made_up_study(tmp_path, ["a"], classifiers=["Net", "Net-N", "Other-N"]))
    assert list(table_rows(alone["table4"])) == [("a", "Net"), ("a", "Net-N")]


def test_times_from_another_run_are_marked(study, tables):
    rows = table_rows(tables["training_time"])
    assert (rows["", "LIFT"][0], rows["", "BR-KNN-Mine"][0]) == ("† 12.80", "3.20")
    ((_, figure, caption),) = time_figure(study)
    assert [text.xy for text in figure.axes[0].texts] == [pytest.approx((12.8, 0.8))]
    assert all("the stored study earlier" in text for text in (caption, tables["training_time"].caption))
    assert max(figure.axes[0].lines, key=lambda line: line.get_markersize()).get_ydata() == pytest.approx([0.7])


def test_each_labels_scores(study, tables):
    table = tables["per_label"]
    assert list(table_rows(table).items())[:2] == [
        (("emotions", "common"), ["600", "50.0%", "0.167", "0.667", "0.167"]),
        (("emotions", "=rare"), ["6", "0.5%", "0.167", "0.167", "0.167"]),
    ]
    assert "kept no counts" in table.caption
    assert table.data.iloc[1][["method", "precision", "recall", "auc"]].tolist() == ["LIFT", 0.75, 0.6, 0.9]
    _, figure, _ = next(frequency_figures(study))
    np.testing.assert_allclose(figure.axes[0].lines[3].get_xydata(), [[0.005, 1 / 6], [0.5, 2 / 3]])


def test_many_labels_and_methods_are_cut_down_but_not_in_the_csv_file(tmp_path):
    methods = [*AWKWARD_NAMES, *"abcd"]
    study = made_up_study(tmp_path, ["x"], classifiers=methods, folds=2, control="d")
    labels = {"dataset": "x", "label": range(100), "name": range(100), "positives": range(100), "frequency": 0.1}
    counts = [("x", method, label, 0, 0, label, 9, 0.5) for method in methods for label in range(100)]
    study = add_tables(tmp_path, labels=labels, label_counts=pd.DataFrame(counts, columns=study.label_counts.columns))
    table = study_tables(study)["per_label"]
    rows = table_rows(table)
    assert (len(rows), len(table.data), table.header[3:]) == (40, 1000, [*methods[:7], "d"])
    assert rows["x, the 20 least frequent of 100", "0"][2] == MISSING


def test_the_baselines_stay_when_methods_are_cut_down(tmp_path):
    study = made_up_study(tmp_path, ["x"], learners=["Euclidean", *"ABCD"], folds=2)
    assert study.few(list(study.entry)) == [
        f"{classifier}{learner}" for learner in ("", "-A", "-B", "-C") for classifier in ("BR-KNN", "ML-KNN")
    ]


def test_collapsed_fits_are_marked_in_sweeps_and_named_in_the_summary(study):
    sweeps = study.sweeps.assign(collapsed=study.sweeps.eval("setting_value == '100' and fold == 2"))
    fits = study.fits.copy()
    fits.loc[fits.eval("method == 'BR-KNN-Mine' and dataset == 'b'"), "stop_reason"] = "collapsed"
    study = replace(study, sweeps=sweeps, fits=fits)
    _, figure, caption = next(sweep_figures(study))
    np.testing.assert_allclose(figure.axes[0].lines[-1].get_xydata(), [[2, 0.61]])
    assert "at least one fit collapsed" in caption
    marked = [key for key, (cell,) in table_rows(study_tables(study)["sweeps"]).items() if COLLAPSE_MARK in cell]
    assert marked == [("BR-KNN-Mine", "neighbors = 100")]
    assert findings(study)[-1].startswith("BR-KNN-Mine collapsed in 3 fits, on b.")


def test_every_sweep_is_drawn_and_tabled(study, tables):
    drawn = {name: figure.axes for name, figure, _ in sweep_figures(study)}
    assert set(drawn) == {"sweep_neighbors", "sweep_kernel"}
    (axes,) = drawn["sweep_neighbors"]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["5", "20", "100"]
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [[0, 0.61], [1, 0.51]])
    np.testing.assert_allclose(axes.lines[1].get_xydata(), [[0, 0.51], [1, 0.71], [2, 0.61]])
    assert table_rows(tables["sweeps"])["LIFT", "kernel = None"] == ["0.610 ± 0.010"]
    assert list(file_stems(["a.B", "a_b", "../x"]).values()) == ["a_b", "a_b_", "_x"]


def test_a_users_marks_come_from_the_corrected_test_and_repeats_never_get_the_plain_one(tmp_path):
    def noisy(dataset, method, metric, fold, settings):
        return 0.5 + (method == "A") * (0.008 + 0.02 * (-1) ** fold)

    def cell_and_caption(repeats, plain_test):
        study = made_up_study(tmp_path, ["a"], [], ["A", "B"], 40, noisy, repeats=repeats, control="A")
        table = study_tables(replace(study, plain_test=True) if plain_test else study)["scores"]
        return table_rows(table)["a", "B"][3], table.caption

    (plain, as_the_paper), (own, caption) = cell_and_caption(1, True), cell_and_caption(1, False)
    assert (plain, own) == ("• 0.500 ± 0.000", "0.500 ± 0.000")
    assert "the paper's test" in as_the_paper
    assert "t-test corrected" in caption
    repeated, caption = cell_and_caption(8, True)
    assert repeated == own
    assert re.search("8 repeats of 5 folds.*t-test corrected", caption)


@pytest.mark.parametrize(("sizes", "scale"), [([300, 100, 400], "linear"), ([30, 1000, 100], "log")])
def test_a_sweep_of_training_rows_is_a_learning_curve_on_a_numeric_axis(tmp_path, sizes, scale):
    study = made_up_study(tmp_path, ["a"], classifiers=["A"])
    rows = [("a", "A", fold, "training_rows", str(size), size / 2000) for size in sizes for fold in range(3)]
    study = add_tables(
        tmp_path, sweeps=pd.DataFrame(rows, columns=[*study.sweeps.columns.drop("collapsed"), "average_precision"])
    )
    ((name, figure, caption),) = sweep_figures(study)
    (axes,) = figure.axes
    assert (name, axes.get_xlabel(), axes.get_xscale()) == ("sweep_training_rows", "Training rows", scale)
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [(size, size / 2000) for size in sorted(sizes)])
    assert "evenly" not in caption


def test_a_label_that_is_known_in_no_row_gets_dashes(tmp_path):
    study = made_up_study(tmp_path, ["a"], classifiers=["A"])
    labels = {"dataset": "a", "label": [0, 1], "name": ["old", "new"], "positives": [5, 0], "frequency": [0.5, np.nan]}
    counts = [("a", "A", 0, 4, 1, 1, 4, 0.9), ("a", "A", 1, 0, 0, 0, 0, np.nan)]
    study = add_tables(tmp_path, labels=labels, label_counts=pd.DataFrame(counts, columns=study.label_counts.columns))
    assert table_rows(study_tables(study)["per_label"])["a", "new"] == ["0", MISSING, MISSING]
    assert [len(figure.axes[0].lines[0].get_xdata()) for _, figure, _ in frequency_figures(study)] == [1, 1]


def test_a_given_split_is_tested_by_the_bootstrap_and_set_beside_published_figures(tmp_path):
    methods = ["BR-KNN-Mine", "LIFT"]
    study = made_up_study(tmp_path, ["bibtex"], [], methods, 1, score, split="given", control="LIFT")
    noise = np.random.default_rng(0).normal(size=200)
    bootstrap = {"dataset": "bibtex", "method": np.repeat(methods, 100), "resample": [*range(100)] * 2}
    precision = {"precision_at_1": [0.5, 0.6], "precision_at_3": 0.4, "precision_at_5": 0.3}
    study = add_tables(
        tmp_path,
        bootstrap=bootstrap | {"macro_f1": 0.01 * noise, "macro_auc": noise},
        all_metrics={"dataset": "bibtex", "method": methods, "fold": 0} | precision,
    )
    tables = report_of(tmp_path).tables
    assert table_rows(tables["scores"])["bibtex", "BR-KNN-Mine"][-2:] == ["• 0.6900", "0.6900"]
    assert "paired bootstrap" in tables["scores"].caption
    assert not [name for name, table in tables.items() if "fold" in table.caption]
    rows = table_rows(tables["published_precision"])
    assert rows["bibtex", "LIFT"] == ["60.00", "40.00", "30.00"]
    assert rows["bibtex", "SLEEC (published, on another split)"] == ["65.08", "39.64", "28.87"]
    config = study.provenance["config"] | {"datasets": [{"name": "bibtex", "path": "mine.csv"}]}
    add_tables(tmp_path, {"config": config})
    assert "published_precision" not in report_of(tmp_path).tables


def test_nested_searches_show_each_choice(tmp_path):
    search = made_up_study(tmp_path, ["a"], ["LSMM-SE"], grids=["search"], nested=True).search
    other = search.assign(fold=2, chosen=search.index % 6 == 0, margin=0.5, edge="lambda1, lambda2")
    searches = pd.concat([other, search.assign(fold=0, margin=1), search.assign(fold=1, margin=2)])
    study = add_tables(tmp_path, search=searches.assign(collapsed=searches.index % 6 == 5))
    assert study_tables(study)["settings"].rows[1:3] == [
        ["BR-KNN-LSMM-SE", "lambda1 = 10, lambda2 = 0.01", "lambda2", "6", "3", "2", "1.50"],
        ["BR-KNN-LSMM-SE", "lambda1 = 1, lambda2 = 0.01", "lambda1, lambda2", "6", "3", "1", "0.50"],
    ]
    ((_, figure, _),) = sensitivity_figure(study)
    assert [patch.get_fill() for patch in figure.axes[0].patches] == [True]  # collapsed, and none outlined
