import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from made_up_studies import AWKWARD_NAMES, made_up_study

from lsmm._support.files import spreadsheet_safe
from lsmm.reporting.report import Report
from lsmm.reporting.table import (
    MISSING,
    Band,
    Cell,
    Table,
    latex_document,
    latex_text,
    markdown_text,
    mean_std,
    number,
    ranked,
)

NAN = np.nan
MARKED = Table(
    "t", "A & B", ["Name", "x"], [Band("top"), ["a|b", Cell("1", bold=True)], ["c", Cell("2", underline=True)]]
)
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compile_latex(folder):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "all.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]
    assert "Overfull" not in result.stdout
    assert "Float too large" not in result.stdout


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@sum", " =1", "\tx", "-1+1"])
def test_a_formula_stays_text(text):
    assert spreadsheet_safe(text) == "'" + text


@pytest.mark.parametrize("value", ["a=b", "", "-1.5", "+2", "-1e-3", -3, 0.5, None])
def test_other_cells_are_unchanged(value):
    assert spreadsheet_safe(value) == value


def test_csv_holds_the_numbers_in_full_and_guards_names():
    data = pd.DataFrame({"=name": ["=x", 'a,"b"\n数'], "value": [-1 / 3, NAN]})
    rows = list(csv.reader(io.StringIO(Table("t", "", [], [], data=data).csv())))
    assert rows == [["'=name", "value"], ["'=x", repr(-1 / 3)], ['a,"b"\n数', ""]]
    assert MARKED.csv() == "Group,Name,x\ntop,a|b,1\ntop,c,2\n"


def test_markdown_is_aligned_marked_and_escaped():
    assert MARKED.markdown().splitlines() == [
        r"A \& B",
        "",
        "| Name    |        x |",
        "| :------ | -------: |",
        "| **top** |          |",
        r"| a\|b    |    **1** |",
        "| c       | <u>2</u> |",
    ]
    assert markdown_text("_a_b_ <i>\n$x$") == r"\_a_b\_ \<i\> \$x\$"


def test_html_gives_back_the_text_it_was_given():
    table = Table("t", "", AWKWARD_NAMES, [Band("<script>"), [Cell(name, bold=True) for name in AWKWARD_NAMES]])
    rows = [["".join(cell.itertext()) for cell in row] for row in ElementTree.fromstring(table.html()).iter("tr")]
    assert rows == [AWKWARD_NAMES, ["<script>"], AWKWARD_NAMES]


def test_latex_is_marked_and_escaped():
    assert r"a$|$b & \textbf{1} \\" in MARKED.latex()
    assert r"c & \underline{2} \\" in MARKED.latex()
    assert latex_text("a_b & 5% $#{} ---") == r"a\_b \& 5\% \$\#\{\} -{}-{}-"
    assert latex_text("e\N{COMBINING ACUTE ACCENT}") == latex_text("é")


def test_a_long_latex_table_loses_no_row_and_repeats_its_band():
    text = Table("t", "", ["n"], [Band("top"), *([f"row{i}"] for i in range(100))]).latex()
    assert [line[:-3] for line in text.splitlines() if line.startswith("row")] == [f"row{i}" for i in range(100)]
    assert text.count(r"\begin{table}") == text.count(r"\emph{top}") == 3


@needs_latex
def test_latex_prints_awkward_text_as_it_is(tmp_path):
    names = [*AWKWARD_NAMES, "Łódź ħ Ελ 🙂", "a\n\nb", 'say "so"', "a prose cell, long enough to wrap " * 4]
    table = Table("t", " ".join(names), ["名", "[x]"], [Band(names[3]), *([name, "1"] for name in names)])
    table.write(tmp_path)
    (tmp_path / "all.tex").write_text(latex_document([table]))
    compile_latex(tmp_path)
    if shutil.which("pdftotext"):
        text = subprocess.run(["pdftotext", "all.pdf", "-"], cwd=tmp_path, capture_output=True, check=True).stdout
        for expected in ["_Café & thé <b>", "[U+6570][U+636E] $x$ 50% #1 | a", r"[k]* \end{ ~^ --"]:
            assert expected in text.decode()


@needs_latex
def test_all_tables_of_a_study_compile(tmp_path):
    datasets = ["emotions", "image", *AWKWARD_NAMES]
    learners = ["Euclidean", "LSMM-SE", "LSMM-SE-N", AWKWARD_NAMES[2]]
    study = made_up_study(tmp_path, datasets, learners, ["LIFT", *AWKWARD_NAMES[3:]], grids=["sensitivity"])
    Report(study).write_tables(tmp_path)
    compile_latex(tmp_path)


WIDE = Table("t", "", ["Name", *"abcdefghi"], [["x", *[Cell("0.500 ± 0.010", beneath="▲ (0.400 ± 0.010)")] * 9]])


def test_only_a_wide_table_spans_two_columns():
    assert r"\begin{table*}" in WIDE.latex()
    assert r"\begin{table}" in MARKED.latex()


@needs_latex
def test_a_wide_table_compiles_on_a_page_of_two_columns(tmp_path):
    WIDE.write(tmp_path)
    (tmp_path / "all.tex").write_text(latex_document([WIDE]).replace("{article}", "[twocolumn]{article}"))
    compile_latex(tmp_path)


def test_a_cells_second_line_reaches_every_format():
    table = Table("t", "", ["x"], [[Cell("1", bold=True, beneath="(<2)")]])
    assert r"**1** (\<2)" in table.markdown()
    assert '<b>1</b> <span class="beneath">(&lt;2)</span>' in table.html()
    assert r"\textbf{1}\\\textit{($<$2)}" in table.latex()
    assert table.csv() == "x\n1 (<2)\n"


@pytest.mark.parametrize(
    ("values", "higher_is_better", "marks"),
    [
        ([0.1, 0.3, 0.2], True, ".BU"),
        ([0.1, 0.3, 0.2], False, "B.U"),
        ([0.3001, 0.2999, 0.2, 0.1], True, "BBU."),
        ([NAN, 0.3, 0.2], False, "..B"),
        ([0.5, 0.5, 0.5], True, "..."),
        ([NAN], True, "."),
    ],
)
def test_best_and_second(values, higher_is_better, marks):
    cells = ranked([""] * len(values), values, higher_is_better)
    assert "".join("B" if cell.bold else "U" if cell.underline else "." for cell in cells) == marks


def test_numbers():
    assert [mean_std(0.5, 0.0126), mean_std(0.5, NAN), mean_std(NAN, NAN)] == ["0.500 ± 0.013", "0.500", MISSING]
    assert [number(-0.0001), number(0.26, 1, signed=True), number(-2, 0)] == ["0.000", "+0.3", "\N{MINUS SIGN}2"]
