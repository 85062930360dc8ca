"""Guessing what a column is, when no option says."""

import re
from collections import Counter

import numpy as np

from lsmm.datasets.cells import MISSING, MISSING_ANYWHERE, UNSPACED, are_truths, is_date, key, number
from lsmm.datasets.columns.numerals import plain_numbers
from lsmm.datasets.table import Column

# Kinds that are not features, with the reason and the way out.
LEFT_OUT = {
    "identifier": "they look like identifiers. To use one, name it in `numeric`, `nominal` or `text`",
    "date": "they hold dates or times. To use one as a feature, turn it into a number",
    "constant": "they are empty or hold one word throughout, whatever its case. To use one, name it in `nominal`",
    "structure": "they hold objects, or lists of numbers that differ in length. To use one, name it in `text`",
    "copy": "they repeat the labels. To use one all the same, name it in `numeric`, `nominal` or `text`",
    "unnamed": "they have no name. To use one, name it in the header",
}
TEXT_WORDS = 4
FEW_ROWS = 10
SPREADSHEET_DAYS = (32_874, 51_136)  # 1990 to 2040
MANY_CATEGORIES = 20
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "identifier", "pmid", "isbn", "doi", "sku"}
_ID_WORDS |= {f"{thing}id" for thing in ("row", "doc", "user", "item", "record", "sample", "patient", "customer")}
_COUNTER_WORDS = {"index", "idx", "key", "no", "nr", "num", "number", "row", "code", "serial", "record", "#"}


def has_id_name(column: Column) -> bool:
    words = _name_words(column)
    return bool(words) and (words[0] in _ID_WORDS or words[-1] in _ID_WORDS)


def guess_kind(column: Column) -> str:
    """One of "numeric", "binary", "nominal" and "text", or a key of LEFT_OUT."""
    if column.known_kind:
        return column.known_kind
    if column.is_typed:
        return _kind_of_numbers(column, column.cells)
    if not column.levels:
        if (values := plain_numbers(column.cells)) is not None:
            return _kind_of_numbers(column, values)
        if _has_decimal_commas(column):
            return "numeric"
    return _kind_of_words(column)


def _kind_of_words(column: Column) -> str:
    counts = Counter(column.cells)
    known = {cell: count for cell, count in counts.items() if key(cell) not in MISSING}
    total, distinct = sum(known.values()), len({key(cell) for cell in known})
    if column.levels:
        all_differ = distinct == len(column.cells) >= FEW_ROWS
        return "identifier" if all_differ or has_id_name(column) else "nominal"
    if column.unnamed:
        return "identifier" if distinct == len(column.cells) else "unnamed"
    if not known:
        return "constant"
    if are_truths(known):
        return "binary"
    if has_id_name(column):
        return "constant" if len(counts) == 1 < total else "identifier"
    readings = {cell: reading for cell in known if (reading := number(cell))}
    if sum(known[cell] for cell in readings) >= total / 2:
        is_counter = distinct == total > 1 and _has_counter_name(column)
        return "identifier" if is_counter and not any("," in cell or "." in cell for cell in known) else "numeric"
    if sum(count for cell, count in known.items() if is_date(cell)) > total / 2:
        return "date"
    words = sum(len(cell.split()) + len(UNSPACED.findall(cell)) / 2 for cell in known) / len(known)
    if words >= TEXT_WORDS and distinct > min(total / 2, MANY_CATEGORIES):
        return "text"
    if distinct == total > 1 or distinct > max(total / 2, MANY_CATEGORIES):
        return "identifier"
    has_gaps = any(key(cell) in MISSING_ANYWHERE for cell in counts)
    return "constant" if len(set(map(key, counts))) == 1 and not has_gaps else "nominal"


def doubt_about(values: np.ndarray) -> str | None:
    """What else a column of numbers might be, where that is too unsure to leave it out."""
    if len(values) < 2:
        return None
    if SPREADSHEET_DAYS[0] <= values.min() and values.max() <= SPREADSHEET_DAYS[1]:
        return "dates, as a spreadsheet numbers them"
    if not (values % 1 == 0).all():
        return None
    is_short_count = len(values) > 2 and np.ptp(values) == len(values) - 1
    if len(np.unique(values)) == len(values) and (len(values) >= FEW_ROWS or is_short_count):
        return "identifiers, as no value repeats"
    return None


def _has_decimal_commas(column: Column) -> bool:
    """A quick way to the answer that judging each cell would give."""
    if column.unnamed or has_id_name(column):
        return False
    values = plain_numbers([cell.replace(",", ".") for cell in column.cells])
    return values is not None and bool((values[np.isfinite(values)] % 1).any())


def _name_words(column: Column) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower())


def _has_counter_name(column: Column) -> bool:
    words = _name_words(column)
    return column.unnamed or words == ["unnamed"] or (bool(words) and words[-1] in _COUNTER_WORDS)


def _kind_of_numbers(column: Column, values: np.ndarray) -> str:
    size = column.size or len(values)
    known = values[~np.isnan(values)]
    if len(values) == size and not len(known):
        return "constant"
    if not column.unnamed and ((known == 0) | (known == 1)).all():
        return "binary"
    if _is_identifier(column, known, size):
        return "identifier"
    return "unnamed" if column.unnamed else "numeric"


def _is_identifier(column: Column, known: np.ndarray, size: int) -> bool:
    # Mostly zeros are counts, perhaps of the word "id".
    if np.count_nonzero(known) < size / 2 or not np.isfinite(known).all():
        return False
    if _ID_WORDS.intersection(_name_words(column)[-1:]):
        return True
    if (known % 1).any():
        return False
    distinct = len(np.unique(known))
    if has_id_name(column) or (distinct == len(known) and _has_counter_name(column)):
        return True
    if distinct < FEW_ROWS:
        return False
    counts_up = (np.diff(known.astype(np.float64)) == 1).mean() > 0.8
    is_shuffled_count = distinct == len(known) and np.ptp(known) == len(known) - 1
    return bool(counts_up or is_shuffled_count)
