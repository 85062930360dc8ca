"""The columns that say which rows belong together: their groups and their times."""

import re
from collections.abc import Iterable

import numpy as np

from lsmm.datasets.cells import MISSING, is_date, key, number, single_spaced, spellings
from lsmm.datasets.columns.encoding import text_array
from lsmm.datasets.messages import notice, shown
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?!\d),?(.*)")
_CLOCK = re.compile(r"\d\d?:")
_JUDGED_CELLS = 200
_ONE_MOMENT = 60  # seconds


def row_groups(table: CellTable, column: Column, required: np.ndarray | None) -> np.ndarray:
    """Each row's group. The `required` rows must have one, and any other without one stands alone."""
    cells = list(map(single_spaced, column.written()))
    for row in () if required is None else np.flatnonzero(required):
        if not cells[row]:
            raise InputError(f"{table.places[row]}: the group {column.name!r} is empty. Give every row a group.")
    names = spellings(cells)
    return text_array(names[key(cell)] or place for cell, place in zip(cells, table.places, strict=True))


def column_of_dates(table: CellTable, columns: Iterable[Column]) -> Column | None:
    """Of several, that whose dates lie closest, since dates of birth, of joining or of expiry span more than the rows.

    Times of day alone do not put rows in order.
    """
    dated = []
    for column in columns:
        known = [] if column.is_typed else [cell for cell in column.cells if cell][:_JUDGED_CELLS]
        if sum(is_date(cell) and not _CLOCK.match(cell) for cell in known) > len(known) / 2:
            dated.append(column)
    if len(dated) < 2:
        return dated[0] if dated else None
    return min(dated, key=lambda column: _spread(row_times(table, column, is_named=False)))


def _spread(times: np.ndarray) -> float:
    """Gaps count against a column, and one date for most rows, such as that of an export, orders nothing."""
    known = times[~np.isnan(times)]
    spread = float(np.ptp(np.percentile(known, [10, 90]))) if len(known) else 0
    return spread * (len(times) / len(known)) ** 2 if spread > _ONE_MOMENT else np.inf


def row_times(table: CellTable, column: Column, is_named: bool) -> np.ndarray:
    """Seconds since 1970, or the column's numbers. A cell that is neither is missing, unless `time` named it."""
    if column.is_typed:
        return column.dense().astype(np.float64)
    known = [cell for cell in dict.fromkeys(column.cells) if key(cell) not in MISSING]
    readings = {cell: reading.value for cell in known if not is_date(cell) and (reading := number(cell))}
    if len(readings) <= len(known) / 2:
        readings = _dates(table, column, [cell for cell in known if cell not in readings], is_named)
    unread = [cell for cell in known if np.isnan(readings.get(cell, np.nan))]
    if unread and is_named:
        raise InputError(
            f"{table.places[column.cells.index(unread[0])]}: {shown(unread[0])} in {column.name!r} is not a time like "
            "the others. Write all of `time` as numbers or as dates such as 2024-03-01 14:30, or leave the cell empty."
        )
    return np.array([readings.get(cell, np.nan) for cell in column.cells])


def _dates(table: CellTable, column: Column, cells: list[str], is_named: bool) -> dict[str, float]:
    """Of day first and month first, the reading that fits more cells, and then that which keeps the rows closer."""
    doubtful = [match for cell in cells if (match := _DAY_AND_MONTH.fullmatch(cell))]
    day_first = _seconds(cells, day_first=True)
    if all(match[2] == "." for match in doubtful):
        return dict(zip(cells, day_first.tolist(), strict=True))
    month_first = _seconds(cells, day_first=False)
    gaps = [np.isnan(seconds).sum() for seconds in (day_first, month_first)]
    leaps = [np.nansum(np.abs(np.diff(seconds))) for seconds in (day_first, month_first)]
    is_day_first = (gaps[0], leaps[0]) < (gaps[1], leaps[1])
    if is_named and gaps[0] == gaps[1] and not np.array_equal(np.argsort(day_first), np.argsort(month_first)):
        notice(
            f"{table.source}: dates such as {shown(doubtful[0][0])} in {column.name!r} were read with the "
            f"{'day' if is_day_first else 'month'} first. If that is wrong, write them as in 2024-03-01."
        )
    return dict(zip(cells, (day_first if is_day_first else month_first).tolist(), strict=True))


def _seconds(cells: list[str], day_first: bool) -> np.ndarray:
    import pandas as pd

    texts = pd.Series([_year_first(cell, day_first) for cell in cells], dtype=object)
    times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    seconds = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(copy=True)
    # The slow parser would swap a day and a month that do not fit, so it gets only what is a date in this order.
    is_impossible = texts.str.match(r"\d{4}-(?:1[3-9]|[2-9]\d)-").to_numpy(bool)
    if (others := np.isnan(seconds) & ~is_impossible).any():
        times = pd.to_datetime(texts[others], format="mixed", utc=True, errors="coerce")
        seconds[others] = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return seconds


def _year_first(cell: str, day_first: bool) -> str:
    if not (match := _DAY_AND_MONTH.fullmatch(cell)):
        return cell
    first, _, second, year, clock = match.groups()
    day, month = (first, second) if day_first else (second, first)
    century = "" if len(year) == 4 else "20" if int(year) < 69 else "19"
    return f"{century}{year}-{month:0>2}-{day:0>2}{clock}"
