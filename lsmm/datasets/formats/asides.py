"""The rows below a header that are evidently not data: further headers, units, totals and footnotes."""

import math
import re
from collections.abc import Iterator

from lsmm.datasets.cells import DASHES, MISSING, Number, is_value, key, name_key, number, truth
from lsmm.datasets.formats.headers import plain_headers, refuse_doubtful_header
from lsmm.datasets.formats.rows import Row, holds_values
from lsmm.datasets.messages import counted, notice, shown
from lsmm.datasets.table import Request

MOST_CLOSING_ROWS = 50
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|(?P<mean>average|mean))\b.{0,20}", re.IGNORECASE)
_CREDIT = re.compile(
    r"(?:sources?|notes?|quelle):|(?:generated|exported|created|printed) (?:on|by|at)\b", re.IGNORECASE
)
_REMARK = re.compile(r"[*#(\u00a9\u2020]|[^:]{1,30}: |page \d|(?:\S+ ){3}", re.IGNORECASE)
_ROUGH_NUMBER = re.compile(r"(\D*[ <>~=])?[\d.,]+\+?")


def data_rows(place: str, header: Row, body: list[Row], request: Request) -> list[Row]:
    """The rows, less those that are evidently not data. `place` is the file with "line" or "row"."""

    def leave_out(row: Row, what: str) -> None:
        notice(f"{place} {row.line} ({shown(row.filled[0])}) looks like {what} and was left out. `keep_rows` keeps it.")

    repeats = [row for row in body if row.cells == header.cells]
    if repeats:
        leave_out(repeats[0], f"the header again ({counted(len(repeats), 'time')} in all)")
        body = [row for row in body if row.cells != header.cells]
    worded = {index for index, name in enumerate(header.cells) if name_key(name) in request.worded}
    first = header.cells.index(header.filled[0])
    texts = {index for index, name in enumerate(header.cells) if name_key(name) in request.texts}
    first_is_id = name_key(header.cells[first]) == name_key(request.options.id or "")
    if len(body) > 1 and _is_units(body[0], body[1:20], worded):
        leave_out(body.pop(0), "a row of units")
    for _ in range(plain_headers(header, body, request)):
        leave_out(body.pop(0), "a further row of the header")
    refuse_doubtful_header(place, header, body, request)
    for _ in range(min(len(body) - 1, MOST_CLOSING_ROWS)):
        last = body.pop()
        # After an identifier, a text such as "Total loss" is no caption.
        is_text = number(last.cell(first)) and any(_TOTAL.fullmatch(last.cell(index)) for index in texts)
        if not is_text and _is_total(last, body, len(header.filled)):
            leave_out(last, "a row of totals")
        elif first not in texts and _is_note(last, body, first, first in worded and not first_is_id):
            leave_out(last, "a footnote")
        else:
            if _TOTAL.fullmatch(last.filled[0]) and all(map(number, last.filled[1:])):
                notice(f"{place} {last.line} ({shown(last.filled[0])}) was kept, since its numbers are no totals.")
            return [*body, last]
    return body


def _is_units(row: Row, below: list[Row], worded: set[int]) -> bool:
    """No value at all, but short words above numbers. Brackets and dashes may stand anywhere."""
    if any(is_value(cell) or key(cell) in MISSING - DASHES or len(cell) > 15 for cell in row.filled):
        return False
    cells = {index: cell for index, cell in enumerate(row.cells) if cell}
    numeric = {index for index in cells if holds_values(below, index)}
    words = {index for index, cell in cells.items() if cell not in DASHES and cell[0] + cell[-1] not in ("()", "[]")}
    # Among numbers, <5 and ca. 3 are data that needs mending. So is a dash beside an identifier.
    units = [cells[index] for index in numeric - worded if not _ROUGH_NUMBER.fullmatch(cells[index])]
    return words <= numeric and any(unit not in DASHES or not words for unit in units)


def _is_total(row: Row, above: list[Row], width: int) -> bool:
    """Numbers that sum up their columns: most of them after a word such as Total, and all of them without."""
    numbers = [index for index, cell in enumerate(row.cells) if number(cell)]
    words = [cell for cell in row.filled if not number(cell) and key(cell) not in MISSING]
    caption = _TOTAL.fullmatch(words[0]) if len(words) == 1 else None
    if not numbers or (words and not caption):
        return False
    if not caption:
        return len(row.filled) < width and all("exact sum" in _summaries(row, above, index) for index in numbers)
    if holds_values(above[:20], row.cells.index(caption[0])):
        return True
    above = [other for other in above if not _TOTAL.fullmatch(other.filled[0])]
    found = []
    for index in numbers:
        kinds = set(_summaries(row, above, index))
        # A 0 or 1 is often its column's sum by chance, so it counts only against the row.
        if not kinds or truth(row.cells[index]) is None:
            found.append(kinds)
    if caption["mean"]:
        return sum("mean" in kinds for kinds in found) > len(found) / 2
    return sum(map(bool, found)) > len(found) / 2 and any("sum" in kinds for kinds in found)


def _summaries(row: Row, above: list[Row], index: int) -> Iterator[str]:
    """What a cell is of its column, under either decimal mark and as far as its digits show."""
    cells = [cell for other in [*above, row] if (cell := other.cell(index))]
    if len(cells) < 2:
        return
    readings = [number(cell) or Number(truth(cell), None) for cell in cells]
    with_point = [reading.with_point or reading.with_comma or 0.0 for reading in readings]
    with_comma = [reading.with_comma or reading.with_point or 0.0 for reading in readings]
    decimals = re.search(r"[.,](\d{1,20})\D*$", cells[-1])
    rounding = 0.5 / 10 ** len(decimals[1]) if decimals else 0
    for *terms, last in with_point, with_comma:
        if sum(map(bool, terms)) > 2 and math.isclose(last, sum(terms)):
            yield "exact sum"
        total = sum(terms) if any(terms) or not last else len(terms)  # words are counted
        for kind, value in ("sum", total), ("mean", sum(terms) / len(terms)):
            if math.isclose(last, value, rel_tol=0.005, abs_tol=rounding):
                yield kind


def _is_note(row: Row, above: list[Row], first: int, is_data: bool) -> bool:
    """A lone remark in the first column, where that column does not hold the like."""
    text = row.cell(first)
    if row.filled != [text] or " " not in text or is_value(text) or any(text == r.cell(first) for r in above):
        return False
    above = above[:20]
    if sum(" " in other.cell(first) for other in above) > len(above) / 2:
        return False
    is_remark = len(row.cells) == 1 or bool(_REMARK.match(text))  # a row of data has its separators
    return (is_remark and not is_data) or bool(_CREDIT.match(text)) or holds_values(above, first)
