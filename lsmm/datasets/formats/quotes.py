"""Two stray quotes make valid CSV, and join the lines between them. It shows in that those lines fit the columns."""

import re
from collections import Counter
from itertools import islice, pairwise
from typing import Literal

from lsmm.datasets.cells import pieces
from lsmm.datasets.formats.rows import Row, form_of
from lsmm.errors import InputError

MEND_QUOTES = 'Close it, and write a quote inside a cell as "".'
COMPARED_ROWS = 1000
MANY_LINES = 4  # so many lines of the table's width are hardly chance
Fit = Literal["fits", "fits as new words", "may fit", "does not fit"]


class _ColumnSample:
    """What the cells of a column are like."""

    def __init__(self, cells: list[str]) -> None:
        filled = [cell for cell in cells if cell]
        worded = [cell for cell in filled if form_of(cell) == "words"]
        self.forms = set(map(form_of, filled))
        self.most_words = max((len(cell.split()) for cell in worded), default=0)
        self.pieces = Counter(piece for cell in worded for piece in pieces(cell))
        # Where most words occur once, as in names and texts, a new one is to be expected.
        self.is_open = 2 * list(self.pieces.values()).count(1) > self.pieces.total()

    def judge(self, cell: str) -> Fit:
        form = form_of(cell)
        if not self.forms:
            return "may fit"
        if form not in self.forms:
            return "may fit" if form == "code" and "words" in self.forms else "does not fit"
        if form != "words" or all(piece in self.pieces for piece in pieces(cell)):
            return "fits"
        if len(cell.split()) > 2 * self.most_words + 1:
            return "does not fit"
        return "fits as new words" if self.is_open else "may fit"


def refuse_swallowed_rows(source: str, delimiter: str, rows: list[Row], is_spaced: bool) -> None:
    """With `is_spaced`, the file has a space after its separators, so that such a space is no sign of prose."""
    joined = [row for row in rows if row.last_line > row.line]
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0] if joined else 0
    suspects = [
        (row, opened, lines)
        for row in joined
        for opened, cell in enumerate(row.cells)
        if width > 1 and "\n" in cell and (lines := _as_rows(row, opened, delimiter, width))
    ]
    # Where most cells of several lines are plainly that, a few will have the table's width by chance.
    may_be_chance = 2 * len(suspects) < len(joined)
    samples = _samples(rows, width) if suspects else []
    for row, opened, lines in suspects:
        fits = Counter(fit for line in lines for fit in _judged(line, opened, samples, delimiter, is_spaced))
        mostly_fit = fits["fits"] > fits.total() / 2
        if _are_rows(fits, len(lines), delimiter) and (mostly_fit or not may_be_chance):
            raise InputError(
                f"{source}, line {row.line}: a quote is not closed until line {row.last_line}, though each of "
                f"these lines looks like a row. {MEND_QUOTES} If they are one cell, set `trust_quotes`."
            )


def _as_rows(row: Row, opened: int, delimiter: str, width: int) -> list[list[str]]:
    """The lines of a cell as the rows that they would be, if they have the table's width."""
    first, *middle, last = row.cells[opened].split("\n")
    lines = [line.split(delimiter) for line in (first, *filter(str.strip, middle), last)]
    lines[0] = [""] * opened + lines[0]
    lines[-1] = lines[-1] + [""] * (len(row.cells) - opened - 1)
    whole = [line for line in lines if len(line) == width]
    return whole if len(lines[0]) == len(lines[-1]) == width and len(whole) > 0.75 * len(lines) else []


def _samples(rows: list[Row], width: int) -> list[_ColumnSample]:
    below_header = list(islice((row for row in rows if len(row.cells) == width), 1, COMPARED_ROWS))
    return [_ColumnSample([row.cells[index].strip() for row in below_header]) for index in range(width)]


def _judged(line: list[str], opened: int, samples: list[_ColumnSample], delimiter: str, is_spaced: bool) -> list[Fit]:
    """How well each cell fits that would belong to another column."""
    in_number = set()
    for index, (before, after) in enumerate(pairwise(line)):
        if delimiter == "," and re.search(r"(?<![\w.])\d{1,3}$", before[-5:]) and re.match(r"\d{3}(?!\d)", after):
            in_number |= {index, index + 1}  # as in 1,200
    fits: list[Fit] = []
    for index, cell in enumerate(line):
        if not cell.strip():
            continue
        if index and cell.startswith(" ") and delimiter in ",;" and not is_spaced:  # as in prose
            fits.append("does not fit")
        elif index != opened:
            fit = samples[index].judge(cell.strip())
            fits.append("may fit" if index in in_number and fit != "does not fit" else fit)
    return fits


def _are_rows(fits: Counter[Fit], lines: int, delimiter: str) -> bool:
    if delimiter == "\t":  # rare in prose, and many such files quote nothing
        return fits["does not fit"] <= fits.total() / 2
    has_evidence = fits["fits"] + fits["fits as new words"] > 0 or (lines >= MANY_LINES and fits["may fit"] > 0)
    return has_evidence and fits["does not fit"] <= fits.total() / 3
