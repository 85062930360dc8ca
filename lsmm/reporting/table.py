"""A table with a caption and marks, written as CSV, Markdown, LaTeX and HTML. All text is plain and is escaped.

table = Table("skewness", "Skewness of N10. Lowest in bold.", ["Measure", "R52"],
              [["Cosine", "9.1"], ["Centred", Cell("6.9", bold=True)]])
table.write(folder)  # skewness.csv, skewness.md, skewness.tex
"""

import html
import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lsmm._support.files import PathLike, one_line, spreadsheet_safe, write_text
from lsmm.reporting.escaping import LATEX_CHARACTER_MACRO, latex_text, markdown_text

MISSING = "\N{EN DASH}"
LATEX_ROWS_PER_PAGE = 44
WIDE_COLUMNS = 9  # from here HTML sets the cells tighter
PROSE_LENGTH = 64  # a text column with a longer cell wraps


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    underline: bool = False
    tone: str = ""  # "good" or "bad" tints the cell in HTML; the text must say the same without it


@dataclass(frozen=True)
class Band:
    """A row that spans the table and heads the rows below it."""

    text: str


Row = Sequence[str | Cell] | Band


@dataclass(frozen=True, eq=False)
class Table:
    """`name` is the stem of the files. The first `text_columns` columns are set left and the others right.

    The CSV file holds `data` (the numbers at full precision) if there is one, and otherwise the cells' text.
    """

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    text_columns: int = 1
    data: pd.DataFrame | None = None

    def write(self, folder: PathLike) -> None:
        for suffix, text in {"csv": self.csv(), "md": self.markdown(), "tex": self.latex()}.items():
            write_text(Path(folder) / f"{self.name}.{suffix}", text)

    def csv(self) -> str:
        if self.data is not None:
            return safe_csv(self.data)
        records, band = [], ""
        for row in self.rows:
            if isinstance(row, Band):
                band = row.text
            else:
                records.append([band, *(cell.text for cell in _cells(row))])
        frame = pd.DataFrame(records, columns=["Group", *self.header])
        return safe_csv(frame if band else frame.iloc[:, 1:])

    def markdown(self) -> str:
        """Padded, so that it also reads well on a terminal."""
        lines = [[markdown_text(title) for title in self.header]]
        for row in self.rows:
            cells = [Cell(row.text, bold=True)] if isinstance(row, Band) else _cells(row)
            texts = [_marked(cell, markdown_text(cell.text), "**{}**", "<u>{}</u>") for cell in cells]
            lines.append(texts + [""] * (len(self.header) - len(texts)))
        widths = [max(3, *map(_width, column)) for column in zip(*lines, strict=True)]
        rule = [":" + "-" * (n - 1) if i < self.text_columns else "-" * (n - 1) + ":" for i, n in enumerate(widths)]
        lines.insert(1, rule)
        body = "".join(f"| {' | '.join(self._padded(line, widths))} |\n" for line in lines)
        return f"{markdown_text(self.caption)}\n\n{body}"

    def text(self) -> str:
        """For a terminal: the cells alone, with neither bands, marks nor caption."""
        rows = [self.header, *(row for row in self.rows if not isinstance(row, Band))]
        lines = [[one_line(cell.text) for cell in _cells(row)] for row in rows]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        return "".join("  ".join(self._padded(line, widths)) + "\n" for line in lines)

    def _padded(self, line: list[str], widths: list[int]) -> list[str]:
        spaces = [" " * (width - _width(text)) for text, width in zip(line, widths, strict=True)]
        return [text + spaces[i] if i < self.text_columns else spaces[i] + text for i, text in enumerate(line)]

    def latex(self) -> str:
        """Floats for `\\input`, a page each, shrunk to the line if too wide. They need booktabs and graphicx."""
        prose = self._prose_columns()
        wrapped = rf"p{{{0.75 / (len(prose) + 0.5):.2f}\linewidth}}"
        columns = "".join(
            wrapped if i in prose else "l" if i < self.text_columns else "r" for i in range(len(self.header))
        )
        lines = []
        for page, rows in enumerate(self._pages(LATEX_ROWS_PER_PAGE // (3 if prose else 1))):
            caption = rf"\caption{{{latex_text(self.caption)}}}\label{{tab:{self.name}}}"
            lines += [
                r"\begin{table}[!htbp]\centering\footnotesize",
                r"\tablename~\thetable{} (continued)\par\smallskip" if page else caption + r"\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{columns}}}\toprule",
                " & ".join(map(latex_text, self.header)) + r" \\",
                *([] if rows and isinstance(rows[0], Band) else [r"\midrule"]),
                *map(self._latex_row, rows),
                r"\bottomrule\end{tabular}}",
                r"\end{table}",
            ]
        macro = [LATEX_CHARACTER_MACRO] if any(r"\lsmmchar" in line for line in lines) else []
        return "\n".join([r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}.", *macro, *lines, ""])

    def html(self) -> str:
        """The `<table>` element, without the caption."""
        prose = self._prose_columns()
        kinds = ["prose" if i in prose else "text" if i < self.text_columns else "" for i in range(len(self.header))]

        def element(tag: str, cell: Cell, kind: str) -> str:
            classes = html.escape(f"{kind} {cell.tone}".strip())
            text = _marked(cell, html.escape(cell.text), "<b>{}</b>", "<u>{}</u>")
            return f'<{tag} class="{classes}">{text}</{tag}>' if classes else f"<{tag}>{text}</{tag}>"

        def line(tag: str, row: Row) -> str:
            if isinstance(row, Band):
                return f'<tr class="band"><th colspan="{len(kinds)}">{html.escape(row.text)}</th></tr>\n'
            return f"<tr>{''.join(element(tag, *pair) for pair in zip(_cells(row), kinds, strict=True))}</tr>\n"

        body = "".join(line("td", row) for row in self.rows)
        start = '<table class="wide">' if len(kinds) >= WIDE_COLUMNS else "<table>"
        return f"{start}\n<thead>{line('th', self.header)}</thead>\n<tbody>\n{body}</tbody>\n</table>"

    def _prose_columns(self) -> list[int]:
        rows = [_cells(row) for row in self.rows if not isinstance(row, Band)]
        columns = range(min(self.text_columns, len(self.header)))
        return [i for i in columns if any(len(row[i].text) > PROSE_LENGTH for row in rows)]

    def _pages(self, size: int) -> list[list[Row]]:
        """The rows in pages. Those under one band stay together, or else the band is repeated."""
        blocks: list[tuple[list[Row], list[Row]]] = [([], [])]
        for row in self.rows:
            if isinstance(row, Band):
                blocks.append(([row], []))
            else:
                blocks[-1][1].append(row)
        pages: list[list[Row]] = [[]]
        for band, rows in blocks:
            for start in range(0, len(rows), size - 1):
                piece = band + rows[start : start + size - 1]
                if len(pages[-1]) + len(piece) > size:
                    pages.append([])
                pages[-1] += piece
        return pages

    def _latex_row(self, row: Row) -> str:
        if isinstance(row, Band):
            return rf"\midrule\multicolumn{{{len(self.header)}}}{{l}}{{\emph{{{latex_text(row.text)}}}}} \\"
        texts = (_marked(cell, latex_text(cell.text), r"\textbf{{{}}}", r"\underline{{{}}}") for cell in _cells(row))
        return " & ".join(texts) + r" \\"


def safe_csv(frame: pd.DataFrame) -> str:
    """The frame as CSV in which no cell or column name runs as a formula (see `spreadsheet_safe`)."""
    safe = frame.astype(object).map(spreadsheet_safe)
    return safe.to_csv(index=False, header=[spreadsheet_safe(str(name)) for name in frame], lineterminator="\n")


def latex_document(tables: Iterable[Table]) -> str:
    """A document that inputs the tables' files from its own folder."""
    preamble = (
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\ifdefined\Umathchar\else\usepackage[T1]{fontenc}\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}\fi"
    )
    inputs = [rf"\input{{{table.name}.tex}}\clearpage" for table in tables]
    return "\n".join(
        [preamble, r"\usepackage[margin=2cm]{geometry}", r"\begin{document}", *inputs, "\\end{document}\n"]
    )


def number(value: float, digits: int = 3, signed: bool = False) -> str:
    """A number for a cell, or a dash if it is undefined."""
    if math.isnan(value):
        return MISSING
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def mean_std(mean: float, std: float, digits: int = 3) -> str:
    return number(mean, digits) if math.isnan(std) else f"{number(mean, digits)} ± {number(std, digits)}"


def ranked(texts: Sequence[str], values: Sequence[float], higher_is_better: bool, digits: int = 3) -> list[Cell]:
    """Cells with the best value in bold and, among three or more, the second underlined.

    Values that print alike at `digits` share a mark. If all do, none is marked.
    """
    printed = [float(f"{value:.{digits}f}") for value in values]
    defined = [value for value in printed if not math.isnan(value)]
    order = sorted(set(defined), reverse=higher_is_better)
    best, second = (order[:1], order[1:2] if len(defined) > 2 else []) if len(order) > 1 else ([], [])
    return [Cell(text, value in best, value in second) for text, value in zip(texts, printed, strict=True)]


def _cells(row: Sequence[str | Cell]) -> list[Cell]:
    return [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]


def _marked(cell: Cell, text: str, bold: str, underline: str) -> str:
    text = underline.format(text) if cell.underline else text
    return bold.format(text) if cell.bold else text


def _width(text: str) -> int:
    """Columns on a terminal."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
