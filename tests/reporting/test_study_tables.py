import numpy as np
import pytest
from made_up_studies import add_tables, made_up_study, study_tables, table_rows

from lsmm import registry
from lsmm._support.entries import Entry
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.report import report_of
from lsmm.reporting.report import findings
from lsmm.reporting.scores import comparisons
from lsmm.reporting.table import MISSING, Cell

MERIT = {"BR-KNN": 0.5, "BR-KNN-LSMM-SE": 0.8, "BR-KNN-LSMM-SE-N": 0.6, "BR-KNN-COMMU": 0.7, "ML-KNN-LSMM-SE-N": 0.4}


def score(dataset, method, metric, fold, settings):
    merit = MERIT.get(method, 0.3) + 0.01 * (fold - 1)
    return merit if METRICS[metric].higher_is_better else 1 - merit


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    learners = ["Euclidean", "COMMU", "LSMM-SE", "LSMM-SE-N"]
    options = {"score": score, "grids": ["search"], "remarks": {"COMMU": "reconstructed"}}
    return made_up_study(tmp_path_factory.mktemp("study"), ["a", "b", "c"], learners, ["LIFT", "=Mine"], **options)


@pytest.fixture(scope="module")
def tables(study):
    return study_tables(study)


def test_table_1(tables):
    assert table_rows(tables["table1"])["", "b"] == ["text", "1,200", "40", "12", "95.3%", MISSING, "5", "1.500"]


def test_table_2_marks_the_best_for_each_classifier_in_each_metrics_direction(tables):
    band, *rows = tables["table2"].rows[:4]
    assert band.text == "Hamming loss ↓, BR-KNN"
    assert [row[:2] for row in rows] == [
        ["BR-KNN", Cell("0.500 ± 0.010")],
        ["BR-KNN-COMMU (reconstructed)", Cell("0.300 ± 0.010", underline=True)],
        ["BR-KNN-LSMM-SE", Cell("0.200 ± 0.010", bold=True)],
    ]
    assert len(tables["table2"].data) == 3 * 6 * 6


def test_table_4_marks_both_directions(tables):
    rows = table_rows(tables["table4"])
    assert rows["Average precision ↑", "BR-KNN-LSMM-SE"][0] == "0.800 ± 0.010"
    assert rows["Average precision ↑", "BR-KNN-LSMM-SE-N"][0] == "• 0.600 ± 0.010"
    assert rows["Coverage ↓", "ML-KNN-LSMM-SE-N"][0] == "◦ 0.600 ± 0.010"


def test_counts_are_those_of_the_columns_method(tables):
    assert list(tables["win_tie_loss"].header) == ["Against", "=Mine", "BR-KNN-LSMM-SE", "ML-KNN-LSMM-SE"]
    assert table_rows(tables["win_tie_loss"])["", "BR-KNN"] == ["0 / 0 / 18", "18 / 0 / 0", "0 / 0 / 18"]
    assert table_rows(tables["win_tie_loss"])["", "=Mine"] == [MISSING, "18 / 0 / 0", "0 / 18 / 0"]


def test_overview_friedman_and_findings_name_the_best(study, tables):
    assert next(iter(table_rows(tables["overview"]).items())) == (
        ("", "BR-KNN-LSMM-SE"),
        ["1.0"] + ["0.200"] * 3 + ["0.800"] * 3,
    )
    assert table_rows(tables["friedman"])["", "Coverage"][:4] == ["BR-KNN-LSMM-SE", "10", "3", "27.0"]
    best, against_euclidean = findings(study)
    assert best.startswith("BR-KNN-LSMM-SE has the best")
    assert "in 18 of 36 cases and worse in 0" in against_euclidean


def test_tables_of_the_fits(tables):
    assert table_rows(tables["settings"])["a", "BR-KNN-LSMM-SE"] == [
        "lambda1 = 10, lambda2 = 0.01",
        "lambda2",
        "6",
        "0.00",
    ]
    assert table_rows(tables["training_time"])["", "ML-KNN"] == ["0.20"] * 3
    assert ("", "BR-KNN") not in table_rows(tables["hubness"])


def test_a_remark_follows_its_method_into_every_table(tables):
    lines = [line for table in tables.values() for line in (table.markdown() + table.csv()).splitlines()]
    lines = [line for line in lines if "COMMU" in line]
    assert len(lines) > 50
    assert all("reconstructed" in line for line in lines)


@pytest.mark.parametrize(
    ("learners", "classifiers", "expected"),
    [
        (["LSMM-SE-N"], [], {"table2": {"BR-KNN-LSMM-SE-N", "ML-KNN-LSMM-SE-N"}}),
        (["Euclidean"], ["Mine"], {"table2": {"BR-KNN", "ML-KNN"}, "table3": {"Mine", "BR-KNN", "ML-KNN"}}),
        ([], ["LIFT", "Peer", "Mine"], {"table3": {"LIFT", "Mine"}, "beyond_the_paper": {"Peer", "Mine"}}),
    ],
)
def test_every_method_finds_a_table(tmp_path, monkeypatch, learners, classifiers, expected):
    monkeypatch.setitem(registry.ENTRIES, "Peer", Entry("Peer", "classifier", None, raw_features=True))
    found = comparisons(made_up_study(tmp_path, ["a"], learners, classifiers))
    assert {each.name: {method for group in each.groups.values() for method in group} for each in found} == expected


def test_undefined_cells_are_dashes_and_win_nothing(tmp_path):
    def patchy(dataset, method, metric, fold, settings):
        undefined = metric == "macro_auc" or (metric, method) == ("coverage", "NA") or (metric, fold) == ("macro_f1", 0)
        return np.nan if undefined else 0.5

    study = made_up_study(tmp_path, ["a"], classifiers=["NA", "007"], folds=2, score=patchy)
    tables = study_tables(study)
    assert table_rows(tables["table3"])["a", "NA"] == ["0.500 ± 0.000"] * 2 + [MISSING, "0.500 ± 0.000", "0.500"]
    assert table_rows(tables["win_tie_loss"])["", "NA"] == [MISSING, "0 / 3 / 0"]
    assert findings(study) == [
        "All methods have the same mean rank.",
        "These metrics are not defined on any fold, and are left out: Macro-AUC.",
    ]


def test_one_method_gets_only_the_tables_that_it_can_fill(tmp_path):
    made_up_study(tmp_path, ["a"], classifiers=["Mine"], folds=2)
    report_of(tmp_path).write_tables(tmp_path / "tables")
    assert {path.stem for path in (tmp_path / "tables").glob("*.csv")} == {
        "scores",
        "table1",
        "table3",
        "overview",
        "training_time",
    }
    assert "no published figure" in (tmp_path / "tables/reproduction.md").read_text()
    title, _, header, row = (tmp_path / "tables/summary.txt").read_text("utf-8").splitlines()[:4]
    assert (title, row.split()[:2], len(row)) == ("Means over 2 folds:", ["Mine", "1.0"], len(header))


def test_a_failed_fit_is_among_the_findings(tmp_path):
    study = made_up_study(tmp_path, ["a"], ["LSMM-SE"])
    study.fits.loc[0, "stop_reason"] = "failed"
    assert findings(study)[-1] == "The optimiser of BR-KNN-LSMM-SE failed in 1 fit, on a."


def test_results_that_todays_code_would_fit_differently_are_named_first(tmp_path):
    made_up_study(tmp_path, ["a"], ["LSMM-SE"])
    first = findings(add_tables(tmp_path, {"outdated": ["ML-KNN-LSMM-SE"]}))[0]
    assert first.startswith("The results of ML-KNN-LSMM-SE come from a stored study.")
