import base64
import json
import re
from dataclasses import replace
from html import escape, unescape

import numpy as np
import pandas as pd
import pytest
from made_up_studies import AWKWARD_NAMES, PROVENANCE, add_tables, made_up_study, study_tables

from lsmm.reporting import canvas
from lsmm.reporting.page import Bullets, Code, Folded, Heading, Section, Verdict, render_page
from lsmm.reporting.report import Report
from lsmm.reporting.settings import COLLAPSE_MARK, sensitivity_figure
from lsmm.reporting.significance import rank_diagram
from lsmm.reporting.training import convergence_figure, time_figure


def on_grid(dataset, method, metric, fold, settings):
    return 0.5 + 0.001 * settings.get("lambda1", 0) + 0.2 * settings.get("lambda2", 0) + 0.01 * fold


def report(study, folder):
    Report(study).write(folder)
    return (folder / "report.html").read_text(encoding="utf-8")


def sections(page):
    return re.findall("<h2>(.*?)</h2>", page)


@pytest.mark.parametrize(
    ("grids", "source", "shift"), [(["search", "sensitivity"], "mean over 3 folds", 0.01), (["search"], "hold-out", 0)]
)
def test_figure_1_puts_each_score_in_its_cell_and_names_its_source(tmp_path, grids, source, shift):
    ((_, figure, caption),) = sensitivity_figure(
        made_up_study(tmp_path, ["a"], ["LSMM-CL", "LSMM-SE"], score=on_grid, grids=grids)
    )
    (axes,) = figure.axes
    assert source in caption
    assert "BR-KNN-LSMM-SE" in caption
    assert (axes.get_ylabel(), [label.get_text() for label in axes.get_yticklabels()]) == ("λ₁", ["1", "10", "100"])
    assert {text.get_position(): text.get_text() for text in axes.texts}[1.5, 2.5] == f"{0.8 + shift:.3f}"
    assert axes.patches[0].get_xy() == (0, 1)  # the chosen lambda1 = 10, lambda2 = 0.01


def test_figure_1_with_one_lambda_left_at_its_default(tmp_path):
    study = made_up_study(tmp_path, ["a"], ["LSMM-SE"], score=on_grid, grids=["search"])
    only_lambda1 = study.search["settings"].map(lambda text: json.dumps({"lambda1": json.loads(text)["lambda1"]}))
    ((_, figure, _),) = sensitivity_figure(replace(study, search=study.search.assign(settings=only_lambda1)))
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["auto"]


def test_figure_1_marks_the_points_at_which_a_fit_collapsed_or_says_that_it_cannot(tmp_path):
    study = made_up_study(tmp_path, ["a"], ["LSMM-SE"], score=on_grid, grids=["sensitivity"])
    ((_, _, caption),) = sensitivity_figure(study)
    assert "so none is marked" in caption
    points = study.sensitivity.replace({"settings": {'"lambda1": 1,': '"lambda1": "auto",'}}, regex=True)
    points["collapsed"] = (points["settings"] == '{"lambda1": 100, "lambda2": 1}') & (points["fold"] == 1)
    ((_, figure, caption),) = sensitivity_figure(add_tables(tmp_path, sensitivity=points))
    (axes,) = figure.axes
    assert [text.get_position() for text in axes.texts if COLLAPSE_MARK in text.get_text()] == [(1.5, 2.5)]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["auto", "10", "100"]
    assert "at least one fit collapsed" in caption and "none is marked" not in caption


def test_many_methods_get_a_row_or_a_panel_each(tmp_path):
    study = made_up_study(tmp_path, ["a", "b"], [f"{name}-LSMM-SE" for name in "ABCDEFGHI"])
    ((_, figure, _),) = time_figure(study)
    means = study.summary.query("metric == 'average_precision'").groupby("method")["mean"].mean().sort_values()[::-1]
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == list(means.index)
    np.testing.assert_allclose(figure.axes[0].collections[1].get_offsets()[:, 0], means)
    ((_, figure, _),) = convergence_figure(study)
    assert [(axes.get_title()[0], len(axes.lines)) for axes in figure.axes] == [(name, 2) for name in "ABCDEFGHI"]


def test_curves_and_points_hold_the_studys_numbers(tmp_path):
    study = made_up_study(tmp_path, ["emotions"], ["LSMM-SE"], score=on_grid)
    (_, curves, _), (_, times, _) = *convergence_figure(study), *time_figure(study)
    (curve,) = curves.axes[0].lines
    np.testing.assert_allclose(curve.get_ydata(), [1, 0.4, 0.1, 0])
    np.testing.assert_allclose([line.get_xydata()[0] for line in times.axes[0].lines], [[0.001, 0.51], [0.2, 0.51]])


def test_every_marker_is_in_its_figures_legend(tmp_path):
    def look(line):
        return line.get_marker(), line.get_fillstyle(), line.get_color()

    study = made_up_study(tmp_path, ["a"], ["Euclidean", "LSMM-SE"], ["LIFT"], score=on_grid, grids=["search"])
    study.classifier["BR-KNN"] = "SoftKNN"
    study.fits.loc[study.fits["method"] == "LIFT", "measured_in"] = "earlier"
    ((_, times, _),), ((_, grid, _),) = time_figure(study), sensitivity_figure(study)
    drawn = list(map(look, times.axes[0].lines))
    assert len(set(drawn)) == 5
    assert list(map(look, times.legends[0].get_lines()))[:5] == drawn
    assert [text.get_text() for text in times.legends[0].get_texts()] == [*study.entry, "Timed in a stored study"]
    assert [text.get_text() for text in grid.legends[0].get_texts()] == ["Chosen by the search"]


@pytest.mark.parametrize(
    ("clocks", "unit", "note"),
    [
        (["cpu", "cpu"], "CPU seconds", None),
        (["wall", "wall"], "Wall-clock seconds", "A wall-clock time depends"),
        (["cpu", "wall"], "Seconds", "Times of B are wall-clock times, and the others CPU times"),
    ],
)
def test_times_are_called_what_they_are(tmp_path, clocks, unit, note):
    fits = made_up_study(tmp_path, ["a"], classifiers=["A", "B"]).fits
    study = add_tables(tmp_path, fits=fits.assign(clock=np.repeat(clocks, 3)))
    ((_, figure, caption),), table = time_figure(study), study_tables(study)["training_time"]
    assert figure.axes[0].get_xlabel() == f"{unit} to train"
    assert table.caption.startswith(unit)
    assert all(note in text if note else "wall" not in text for text in (caption, table.caption))


def test_rank_diagram_joins_close_methods():
    (axes,) = rank_diagram(pd.Series({"c": 2.9, "a": 1.2, "b": 1.9}), 0.8, set()).axes
    assert [list(line.get_xdata()) for line in axes.lines if line.get_zorder() == 3] == [[1.2, 1.9]]
    assert [text.get_text().split() for text in axes.texts[-3:]] == [["a", "1.20"], ["b", "1.90"], ["2.90", "c"]]


def test_names_are_not_read_as_mathematics_or_hidden():
    assert canvas.literal("é $x$ \U0010fffd") == r"é \$x\$ [U+10FFFD]"
    assert not canvas.literal("_mine").startswith("_")


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")  # such as a missing glyph
def test_a_study_with_awkward_names_gets_every_output_on_one_page(tmp_path):
    datasets = ["emotions", *AWKWARD_NAMES[2:4]]
    study = made_up_study(tmp_path, datasets, ["Euclidean", "LSMM-SE"], AWKWARD_NAMES, folds=2, grids=["search"])
    vars(study)["friedman"] = study.friedman[study.friedman["metric"] == "average_precision"]  # for speed
    page = report(study, tmp_path)
    names = ["figure1", "ranks_average_precision", "convergence", "accuracy_and_time"]
    assert list(json.loads((tmp_path / "figures/captions.json").read_text("utf-8"))["captions"]) == names
    assert not re.search(r"paper|Mao|Table \d|Figure \d", re.sub('src="[^"]*"', "", page))
    for name in names:
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert base64.b64encode((tmp_path / f"figures/{name}.png").read_bytes()).decode() in page
    assert sections(page) == [
        "Summary",
        "Data",
        "Scores",
        "Significance",
        "Sensitivity",
        "Training",
        "Provenance",
    ]
    assert set(AWKWARD_NAMES) <= set(map(unescape, re.findall('<td class="text">([^<]*)</td>', page)))
    assert all(address.startswith(("#", "data:")) for address in re.findall('(?:src|href)="([^"]*)"', page))
    assert all(fact in page for fact in ["made &lt;up&gt;", "0123abc", "Some processor", "f" * 64, "1234", "2.5 min"])


def test_the_smallest_study_has_no_empty_sections(tmp_path):
    made_up_study(tmp_path, ["a"], classifiers=["Mine"], folds=2)
    page = report(add_tables(tmp_path, {"commit": None, "extends": {**PROVENANCE, "study": "earlier"}}), tmp_path)
    assert sections(page) == ["Summary", "Data", "Scores", "Training", "Provenance"]
    assert "<img" not in page
    assert "the stored study earlier" in page


def test_the_same_study_gives_the_same_bytes(tmp_path):
    study = made_up_study(tmp_path, ["a"], ["LSMM-SE"], score=lambda *_: 0.5)
    study.fits["fit_seconds"] = np.nan  # one figure is enough
    assert report(study, tmp_path / "one") == report(study, tmp_path / "two")
    one, two = ((tmp_path / run / "figures/convergence.pdf").read_bytes() for run in ("one", "two"))
    assert one == two
    assert b"CreationDate" not in one


def test_every_kind_of_block_is_escaped():
    text = "<script>&"
    page = render_page(
        text, text, [Section(text, [text, Heading(text), Verdict(text), Bullets([text]), Folded(text, [Code(text)])])]
    )
    assert "<script>" not in page
    assert page.count(escape(text)) == 11
