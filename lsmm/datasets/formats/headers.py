"""Headers of several rows: a question or a type below each name, or one heading above several columns."""

import re
from typing import NamedTuple

from lsmm.datasets.cells import BLANKS, MISSING, is_value, key, name_key, pieces, single_spaced
from lsmm.datasets.formats.rows import Row, form_of
from lsmm.datasets.messages import listed, notice, shown
from lsmm.datasets.table import Request
from lsmm.errors import InputError

MOST_FURTHER_HEADERS = 3
COMPARED_ROWS = 200
FEWEST_COMPARED = 3
_NO_NAME = re.compile(r"(?:Unnamed: \d+(?:_level_\d)?)?")  # as pandas writes an empty one


class _Evidence(NamedTuple):
    """How a row compares with the rows below it."""

    signs: int  # of a header
    like_data: int  # its cells that are

    @property
    def is_plain(self) -> bool:
        return self.signs >= 2 + 2 * self.like_data

    @property
    def leaves_doubt(self) -> bool:
        return self.signs > self.like_data


def plain_headers(header: Row, body: list[Row], request: Request) -> int:
    """How many of the first rows are plainly more of the header."""
    for count in range(min(MOST_FURTHER_HEADERS, len(body) - 1), 0, -1):
        below = body[count : count + COMPARED_ROWS]
        if all(_evidence(row, header, below, request).is_plain for row in body[:count]):
            return count
    return 0


def refuse_doubtful_header(place: str, header: Row, body: list[Row], request: Request) -> None:
    """A first row that may be a header matters if it would add labels of its own."""
    below = body[1 : 1 + COMPARED_ROWS]
    if len(below) >= FEWEST_COMPARED and _evidence(body[0], header, below, request).leaves_doubt:
        tag_columns = set(map(name_key, request.options.column_names("tags")))
        for index, cell in enumerate(body[0].cells):
            if name_key(header.cell(index)) in tag_columns and not _recurs(cell, _known(body[1:], index)):
                way_out = request.way_out(f"set `skip_rows` to {body[0].line}")
                raise InputError(
                    f"{place} {body[0].line} is unlike the rows below it, and may be a second header, with "
                    f"{shown(cell)} as its tag. If so, {way_out}. If it is data, set `keep_rows`."
                )


def _evidence(row: Row, header: Row, below: list[Row], request: Request) -> _Evidence:
    """A header repeats a column's name, has words over numbers, dates or codes, or a question over answers."""
    signs = 0
    like_data = 0
    for index, cell in enumerate(row.cells):
        if cell in BLANKS:
            continue
        cells = _known(below, index)
        if len(cells) >= FEWEST_COMPARED and set(cells) == {cell}:  # a column that was added to every row
            continue
        name = header.cell(index)
        form = form_of(cell)
        if form in ("value", "date") or key(cell) in MISSING:
            like_data += 1
            continue
        forms = list(map(form_of, cells))
        is_text = name_key(name) in request.texts
        repeats_name = bool(cells) and _letters(cell) == _letters(name)
        recurs = cell in cells if is_text else _recurs(cell, cells)
        if recurs or (form != "words" and form in forms and not repeats_name):
            like_data += 1
            continue
        signs += repeats_name
        if len(cells) >= FEWEST_COMPARED and not is_text:
            signs += form == "object" or (form == "words" and forms.count("words") < len(forms) / 10)
            signs += "?" in cell and name_key(name) in request.worded and not any("?" in other for other in cells)
    return _Evidence(signs, like_data)


def _known(rows: list[Row], index: int) -> list[str]:
    return [row.cell(index) for row in rows if key(row.cell(index)) not in MISSING]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", key(text))


def _recurs(cell: str, others: list[str]) -> bool:
    """Whether other cells hold the same, or the same tags in other company."""
    return cell in BLANKS or {piece for other in set(others) for piece in pieces(other)}.issuperset(pieces(cell))


def refuse_two_rows(source: str, unit: str, header: Row, body: list[Row], request: Request) -> None:
    """A heading may stand over several columns, with their own names in the row below."""
    if len(body) <= FEWEST_COMPARED:
        return
    second = body[0]
    below = body[1 : 1 + COMPARED_ROWS]
    spans = [span for span in _spans(header, len(second.cells)) if len(span) > 1]
    spans = [span for span in spans if _names_columns(second, span, below)]
    if spans and all(form_of(cell) in ("words", "code") for cell in second.filled):
        outside = set(range(len(second.cells))).difference(*spans)
        if not any(form_of(second.cells[index]) == "code" for index in outside if second.cells[index]):
            way_out = request.way_out(f"set `header_row` to {second.line} and name columns by either row")
            raise InputError(
                f"{source}: the header seems to have two rows, since {shown(header.cells[spans[0][0]])} in {unit} "
                f"{header.line} stands over {listed(filter(None, map(second.cell, spans[0])), 4)}. If so, {way_out}. "
                f"If {unit} {second.line} is data, set `keep_rows`."
            )


def _names_columns(row: Row, span: range, below: list[Row]) -> bool:
    """Whether the cells differ, and most stand over a column of nothing but values, or their own name as a tick."""
    names = [row.cell(index) for index in span if row.cell(index)]
    columns = {row.cell(index): set(_known(below, index)) for index in span if row.cell(index)}
    answered = [name for name, cells in columns.items() if cells and (cells == {name} or all(map(is_value, cells)))]
    return len(names) == len(columns) and len(answered) > max(1, len(names) / 2)


def _spans(row: Row, width: int) -> list[range]:
    """The columns that each heading stands over: its own, and those after it that are empty or repeat it."""
    spans: list[range] = []
    for index in range(max(width, len(row.cells))):
        is_empty = _NO_NAME.fullmatch(row.cell(index))
        if spans and (is_empty or row.cell(index) == row.cell(spans[-1].start)):
            spans[-1] = range(spans[-1].start, index + 1)
        elif not is_empty:
            spans.append(range(index, index + 1))
    return spans


def joined_header(source: str, above: Row | None, header: Row, wanted: set[str]) -> tuple[Row, dict[int, str]]:
    """The header with the row above it, if a wanted name is only there, and the heading over each column of a span.

    A column that has a heading to itself is named by it, unless its lower name is the one that is wanted.
    """
    if above is None or not (wanted - set(map(name_key, header.cells))) & set(map(name_key, above.cells)):
        return header, {}
    if above.filled == above.cells[:1]:  # a title
        return header, {}
    names = header.cells + [""] * (len(above.cells) - len(header.cells))
    parents: dict[int, str] = {}
    for span in _spans(above, len(names)):
        heading = single_spaced(above.cells[span.start])
        named = [index for index in span if not _NO_NAME.fullmatch(names[index])]
        if named and named != [span.start]:
            parents |= dict.fromkeys(named, heading)
            if name_key(heading) in wanted:
                notice(f"{source}: {shown(heading)} was read as the columns {listed((names[n] for n in named), 30)}.")
        elif name_key(names[span.start]) not in wanted:
            names[span.start] = heading
    return header._replace(cells=names), parents
