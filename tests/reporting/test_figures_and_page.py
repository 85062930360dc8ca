import base64
import json
import re
from dataclasses import replace
from html import escape, unescape

import numpy as np
import pandas as pd
import pytest
from made_up_studies import AWKWARD_NAMES, PROVENANCE, add_tables, made_up_study

from lsmm.errors import InputError
from lsmm.reporting import canvas, figures
from lsmm.reporting.captions import read_pictures
from lsmm.reporting.page import Bullets, Code, Folded, Heading, Section, render_page
from lsmm.reporting.rank_diagram import rank_diagram
from lsmm.reporting.study_page import write_report


def on_grid(dataset, method, metric, fold, settings):
    return 0.5 + 0.001 * settings.get("lambda1", 0) + 0.2 * settings.get("lambda2", 0) + 0.01 * fold


def report(study, folder):
    figures.write_figures(study, folder / "figures")
    write_report(study, folder / "figures", folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def sections(page):
    return re.findall("<h2>(.*?)</h2>", page)


@pytest.mark.parametrize(
    ("grids", "source", "shift"), [(["search", "sensitivity"], "mean over 3 folds", 0.01), (["search"], "hold-out", 0)]
)
def test_figure_1_puts_each_score_in_its_cell_and_names_its_source(tmp_path, grids, source, shift):
    ((_, figure, caption),) = figures.sensitivity_figure(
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
    ((_, figure, _),) = figures.sensitivity_figure(replace(study, search=study.search.assign(settings=only_lambda1)))
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["default"]


def test_curves_and_points_hold_the_studys_numbers(tmp_path):
    study = made_up_study(tmp_path, ["emotions"], ["LSMM-SE"], score=on_grid)
    (_, curves, _), (_, times, _) = *figures.convergence_figure(study), *figures.time_figure(study)
    (curve,) = curves.axes[0].lines
    np.testing.assert_allclose(curve.get_ydata(), [1, 0.4, 0.1, 0])
    np.testing.assert_allclose([line.get_xydata()[0] for line in times.axes[0].lines], [[0.001, 0.51], [0.2, 0.51]])
    ((_, cells, _),) = figures.reproduction_figure(study)
    np.testing.assert_allclose(cells.axes[2].lines[1].get_xydata(), [[0.795, 0.51]])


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
    study = replace(study, friedman=study.friedman[study.friedman["metric"] == "average_precision"])  # for speed
    page = report(study, tmp_path)
    names = ["figure1", "reproduction", "ranks_average_precision", "convergence", "accuracy_and_time"]
    assert list(read_pictures(tmp_path / "figures")) == names
    assert not re.search(r"paper|Mao|Table \d|Figure \d", re.sub('src="[^"]*"', "", page))
    for name in set(names) - {"reproduction"}:
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert base64.b64encode((tmp_path / f"figures/{name}.png").read_bytes()).decode() in page
    assert sections(page) == [
        "Summary",
        "Data",
        "Scores",
        "Significance",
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


def test_the_papers_own_study_has_its_numbering_and_says_that_it_is_a_subset(tmp_path):
    study = made_up_study(tmp_path, ["emotions"], ["Euclidean"], study="paper-emotions")
    study.fits["fit_seconds"] = np.nan
    page = report(study, tmp_path)
    assert {"Data (Table 1)", "Reproduction"} < set(sections(page))
    assert "Distances (Table 2)" in page
    assert "<li>This study is a subset of the paper's, with 1 of its 9 data sets and 4 of its 360" in unescape(page)
    assert base64.b64encode((tmp_path / "figures/reproduction.png").read_bytes()).decode() in page


def test_the_same_study_gives_the_same_bytes(tmp_path):
    study = made_up_study(tmp_path, ["a"], ["LSMM-SE"], score=lambda *_: 0.5)
    study.fits["fit_seconds"] = np.nan  # one figure is enough
    assert report(study, tmp_path / "one") == report(study, tmp_path / "two")
    one, two = ((tmp_path / run / "figures/convergence.pdf").read_bytes() for run in ("one", "two"))
    assert one == two
    assert b"CreationDate" not in one


def test_every_kind_of_block_is_escaped():
    text = "<script>&"
    page = render_page(text, text, [Section(text, [text, Heading(text), Bullets([text]), Folded(text, [Code(text)])])])
    assert "<script>" not in page
    assert page.count(escape(text)) == 10


def test_captions_of_another_version_are_refused(tmp_path):
    (tmp_path / "captions.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="another version"):
        read_pictures(tmp_path)
