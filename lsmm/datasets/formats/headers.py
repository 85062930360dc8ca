"""Headers of several rows: a question or a type below each name, or one heading above several columns."""

import re

from lsmm.datasets.cells import BLANKS, MISSING, is_value, key, name_key, pieces, single_spaced
from lsmm.datasets.formats.rows import Row, form_of
from lsmm.datasets.messages import listed, shown
from lsmm.datasets.table import Request
from lsmm.errors import InputError

MOST_FURTHER_HEADERS = 3
COMPARED_ROWS = 200
FEWEST_COMPARED = 3
_NO_NAME = re.compile(r"(?:Unnamed: \d+(?:_level_\d)?)?")  # as pandas writes an empty one


def further_headers(place: str, header: Row, body: list[Row], request: Request) -> int:
    """How many of the first rows are plainly more of the header: each has two signs of one, and none of data.

    A row with one sign is refused if its tags would be labels that no other row has.
    """
    for count in range(min(MOST_FURTHER_HEADERS, len(body) - 1), 0, -1):
        below = body[count : count + COMPARED_ROWS]
        if all(_signs_of_header(row, header, below, request) > 1 for row in body[:count]):
            return count
    if len(body) > FEWEST_COMPARED and _signs_of_header(body[0], header, body[1 : 1 + COMPARED_ROWS], request):
        tag_columns = set(map(name_key, request.options.column_names("tags")))
        for name, cell in zip(header.cells, body[0].cells, strict=False):
            if name_key(name) in tag_columns and cell not in BLANKS:
                raise InputError(
                    f"{place} {body[0].line} is unlike the rows below it, and may be a second header, with "
                    f"{shown(cell)} as its tag. If so, set `skip_rows` to {body[0].line}. If it is data, set "
                    "`keep_rows`."
                )
    return 0


def _signs_of_header(row: Row, header: Row, below: list[Row], request: Request) -> int:
    """The count of signs that the row is a header, or 0 if one of its cells is like the data."""
    signs = 0
    for index, cell in enumerate(row.cells):
        if cell in BLANKS:
            continue
        name = header.cell(index)
        form = form_of(cell)
        if form in ("value", "date") or key(cell) in MISSING:
            return 0
        cells = _known(below, index)
        forms = list(map(form_of, cells))
        repeats_name = bool(cells) and _letters(cell) == _letters(name)
        is_text = name_key(name) in request.texts
        if (form != "words" and form in forms and not repeats_name) or _recurs(cell, cells, is_text):
            return 0
        signs += repeats_name
        if len(cells) >= FEWEST_COMPARED and not is_text:
            signs += form == "object" or forms.count("words") < len(forms) / 10
            signs += "?" in cell and name_key(name) in request.worded and not any("?" in other for other in cells)
    return signs


def _known(rows: list[Row], index: int) -> list[str]:
    return [row.cell(index) for row in rows if key(row.cell(index)) not in MISSING]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", key(text))


def _recurs(cell: str, others: list[str], is_text: bool) -> bool:
    """Whether other cells hold the same, or the same tags in other company."""
    if is_text:
        return cell in others
    return {piece for other in others for piece in pieces(other)}.issuperset(pieces(cell))


def refuse_two_rows(source: str, unit: str, header: Row, body: list[Row]) -> None:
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
            raise InputError(
                f"{source}: the header seems to have two rows, since {shown(header.cells[spans[0][0]])} in {unit} "
                f"{header.line} stands over {listed(filter(None, map(second.cell, spans[0])), 4)}. Set `header_row` "
                f"to {second.line}, and name columns by either row. If that {unit} is data, set `keep_rows`."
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


def joined_header(above: Row | None, header: Row, wanted: set[str]) -> tuple[Row, dict[int, str]]:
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
        elif name_key(names[span.start]) not in wanted:
            names[span.start] = heading
    return header._replace(cells=names), parents
