"""A table with a caption and marks, written as CSV, Markdown, LaTeX and HTML. All text is plain and is escaped.

table = Table("skewness", "Skewness of N10. Lowest in bold.", ["Measure", "R52"],
              [["Cosine", "9.1"], ["Centred", Cell("6.9", bold=True)]])
table.write(folder)  # skewness.csv, skewness.md, skewness.tex
"""

import html
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lsmm._support.files import PathLike, one_line, spreadsheet_safe, write_text

MISSING = "\N{EN DASH}"
LATEX_ROWS_PER_PAGE = 44
LATEX_COLUMN_WIDTH = 70  # characters that fit one column of a two-column page
WIDE_COLUMNS = 9  # from here HTML sets the cells tighter
PROSE_LENGTH = 64  # a text column with a longer cell wraps
# pdfLaTeX stops at a character that it has no definition for, so there it gets the code point instead.
LATEX_CHARACTER_MACRO = (
    r"\providecommand{\lsmmchar}[2]{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else{[U+#2]}\fi\fi}"
)
_LATEX_SYMBOLS = {
    "<": "<", ">": ">", "|": "|", "±": r"\pm", "↑": r"\uparrow", "↓": r"\downarrow", "•": r"\bullet",
    "◦": r"\circ", "λ": r"\lambda", "β": r"\beta", "χ": r"\chi", "≥": r"\geq", "≤": r"\leq", "†": r"\dagger",
    "‡": r"\ddagger", "₀": "{}_0", "₁": "{}_1", "₂": "{}_2", "²": "{}^2", "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times", "▲": r"\bigtriangleup", "▼": r"\bigtriangledown",
}  # fmt: skip
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${symbol}$" for character, symbol in _LATEX_SYMBOLS.items()},
    # In braces, so that a row's first character is not read as an argument of the line break before it.
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "\N{EN DASH}": r"\textendash{}",
}


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    underline: bool = False
    tone: str = ""  # "good" or "bad" tints the cell in HTML; the text must say the same without it
    beneath: str = ""  # a second line, such as a published figure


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
                records.append([band, *(f"{cell.text} {cell.beneath}".strip() for cell in _cells(row))])
        frame = pd.DataFrame(records, columns=["Group", *self.header])
        return safe_csv(frame if band else frame.iloc[:, 1:])

    def markdown(self) -> str:
        """Padded, so that it also reads well on a terminal."""
        lines = [[markdown_text(title) for title in self.header]]
        for row in self.rows:
            cells = [Cell(row.text, bold=True)] if isinstance(row, Band) else _cells(row)
            texts = [_marked(cell, markdown_text, "**{}**", "<u>{}</u>", "{} {}") for cell in cells]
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
        """Floats for `\\input`, a page each, shrunk to the line if too wide. They need booktabs and graphicx.

        A wide table is a `table*`, which spans a page of two columns, and is a plain `table` on a page of one.
        """
        prose = self._prose_columns()
        wrapped = rf"p{{{0.75 / (len(prose) + 0.5):.2f}\linewidth}}"
        columns = "".join(
            wrapped if i in prose else "l" if i < self.text_columns else "r" for i in range(len(self.header))
        )
        cells = [_cells(row) for row in (self.header, *self.rows) if not isinstance(row, Band)]
        widths = [max(_width(cell.text) for cell in column) + 2 for column in zip(*cells, strict=True)]
        kind = "table*" if sum(widths) > LATEX_COLUMN_WIDTH else "table"
        height = 3 if prose else 2 if any(cell.beneath for row in cells for cell in row) else 1
        lines = []
        for page, rows in enumerate(self._pages(LATEX_ROWS_PER_PAGE // height)):
            caption = rf"\caption{{{latex_text(self.caption)}}}\label{{tab:{self.name}}}"
            lines += [
                rf"\begin{{{kind}}}[!htbp]\centering\footnotesize",
                r"\tablename~\thetable{} (continued)\par\smallskip" if page else caption + r"\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{columns}}}\toprule",
                " & ".join(map(latex_text, self.header)) + r" \\",
                *([] if rows and isinstance(rows[0], Band) else [r"\midrule"]),
                *map(self._latex_row, rows),
                r"\bottomrule\end{tabular}}",
                rf"\end{{{kind}}}",
            ]
        macro = [LATEX_CHARACTER_MACRO] if any(r"\lsmmchar" in line for line in lines) else []
        return "\n".join([r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}.", *macro, *lines, ""])

    def html(self) -> str:
        """The `<table>` element, without the caption."""
        prose = self._prose_columns()
        kinds = ["prose" if i in prose else "text" if i < self.text_columns else "" for i in range(len(self.header))]

        def element(tag: str, cell: Cell, kind: str) -> str:
            classes = html.escape(f"{kind} {cell.tone}".strip())
            text = _marked(cell, html.escape, "<b>{}</b>", "<u>{}</u>", '{} <span class="beneath">{}</span>')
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
        stacked = r"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{}\\\textit{{{}}}\end{{tabular}}"
        texts = (_marked(cell, latex_text, r"\textbf{{{}}}", r"\underline{{{}}}", stacked) for cell in _cells(row))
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


def _marked(cell: Cell, escape: Callable[[str], str], bold: str, underline: str, two_lines: str) -> str:
    text = underline.format(escape(cell.text)) if cell.underline else escape(cell.text)
    text = bold.format(text) if cell.bold else text
    return two_lines.format(text, escape(cell.beneath)) if cell.beneath else text


def _width(text: str) -> int:
    """Columns on a terminal."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def markdown_text(text: str) -> str:
    # An underscore between two letters or digits is plain text already.
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def latex_text(text: str) -> str:
    """Text for LaTeX. Characters beyond ASCII may need `LATEX_CHARACTER_MACRO`."""
    # Braces keep two hyphens, commas or apostrophes from joining into a dash or a quotation mark.
    return re.sub(r"([-,'])(?=\1)", r"\1{}", "".join(map(_latex_character, one_line(text))))


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    return character if character.isascii() else rf"\lsmmchar{{{character}}}{{{ord(character):04X}}}"
