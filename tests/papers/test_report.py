"""The report of the paper's study: what it opens with, and by which test."""

import re
from html import unescape

import numpy as np
import pytest
from made_up_studies import made_up_study, table_rows

from lsmm.papers.report import OwnReport, report_of
from lsmm.papers.reproduction import reproduction_figure

LEARNERS = ["LSMM-CL", "LSMM-SE-N", "LSMM-SE", "ILIA", "Euclidean"]


def score(dataset, method, metric, fold, settings):
    """LSMM-SE leads its variant by enough for the plain test, and too little for the corrected one."""
    return 0.8 + (method == "BR-KNN-LSMM-SE") * (0.008 + 0.01 * (-1) ** fold)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    made_up_study(folder, ["scene", "emotions"], LEARNERS, ["HOMI", "AutoLSMM", "LIFT"], 10, score, study="paper-some")
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return report_of(folder).tables


def test_a_subset_keeps_the_papers_order_and_has_no_other_method(tables):
    losses = ["Hamming loss ↓", "Ranking loss ↓"]
    with_lsmm = ["BR-KNN-LSMM-SE", "BR-KNN-LSMM-CL", "ML-KNN-LSMM-SE", "ML-KNN-LSMM-CL"]
    methods = {"table2": ["BR-KNN", *with_lsmm[:2], "ML-KNN", *with_lsmm[2:]], "table3": ["LIFT", "HOMI", *with_lsmm]}
    for name, order in methods.items():
        assert tables[name].header == ["Method", "emotions", "scene"]
        assert list(table_rows(tables[name])) == [(loss, method) for loss in losses for method in order]
    assert tables["table4"].header == ["Data set", "LSMM-SE", "LSMM-SE-N", "LSMM-CL"]
    assert [dataset for _, dataset in table_rows(tables["table4"])] == ["emotions", "scene"]


def test_each_cell_has_our_figure_and_the_published_one(tables):
    _, emotions, scene = tables["table4"].rows
    assert [(cell.text, cell.beneath) for cell in (*emotions[1:3], scene[3])] == [
        ("0.808 ± 0.011", "(0.795 ± 0.039)"),
        ("▲ • 0.800 ± 0.000", "(0.772 ± 0.035)"),
        ("▼ 0.800 ± 0.000", "(0.868 ± 0.017)"),
    ]
    assert tables["table2"].rows[1][2].beneath == "(0.088 ± 0.008)"
    data = tables["table3"].data.set_index(["dataset", "method", "metric"])
    assert data.loc[("scene", "HOMI", "ranking_loss"), ["mean", "published_mean"]].tolist() == pytest.approx(
        [0.8, 0.084]
    )


def test_only_the_papers_study_and_claims_use_the_papers_test_and_say_so(tables, tmp_path):
    assert all("the paper's test" in tables[name].caption for name in ("table4", "claims", "win_tie_loss"))
    made_up_study(tmp_path, ["emotions"], LEARNERS, folds=10, score=score, study="mine")
    report = report_of(tmp_path)
    assert table_rows(report.tables["table4"])["emotions", "BR-KNN-LSMM-SE-N"][3] == "0.800 ± 0.000"
    report.write_tables(tmp_path / "tables")
    assert re.search(r"SE-N in average precision .* 1 / 0 / 0", (tmp_path / "tables/claims.md").read_text("utf-8"))


def test_a_users_data_under_the_papers_name_is_a_users_study(tmp_path):
    made_up_study(tmp_path, ["emotions", "mine"], ["Euclidean"], study="paper-draft")
    assert type(report_of(tmp_path)) is OwnReport


def test_the_first_page_has_the_verdicts_and_the_papers_tables_and_the_second_the_rest(tmp_path):
    study = made_up_study(tmp_path, ["emotions"], ["Euclidean"], study="paper-emotions", score=lambda *_: 0.27)
    report_of(tmp_path).write(tmp_path)
    first, second = (unescape((tmp_path / name).read_text("utf-8")) for name in ("report.html", "details.html"))
    titles = [title.split(":")[0] for title in re.findall("<h2>(.*?)</h2>", first)]
    assert titles == ["Table 1", "Table 2", "Table 3", "Table 4", "Figure 1"]
    top = first[: first.index("<h2>")]
    assert "Of the rivals' 4 published scores" in top and "LSMM departs" not in top
    assert "a subset of the paper's, with 1 of its 9 data sets and 4 of its 360" in top
    assert 'href="details.html"' in top and 'href="../hubness/report.html"' in top
    assert "This run cannot be compared with the stored reference, since it has other folds" in second
    ((_, figure, _),) = reproduction_figure(study)
    np.testing.assert_allclose(figure.axes[0].lines[0].get_xydata(), [[0.263, 0.27], [0.262, 0.27]])
    assert "Hollow: does not agree" in [text.get_text() for text in figure.legends[0].get_texts()]
