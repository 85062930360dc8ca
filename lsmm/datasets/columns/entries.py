"""What a training file settles about a feature column, so that new rows can be read in the same way."""

from lsmm.datasets.cells import BLANKS, MISSING_ANYWHERE, is_punctuated, key, number, single_spaced, spellings, truth
from lsmm.datasets.layout import ColumnLayout, Kind
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.table import Column


def layout_entry(source: str, column: Column, kind: Kind, is_guessed: bool) -> ColumnLayout:
    """A text's words and a number's unit are added when the column is encoded, which reads every cell anyway."""
    entry = ColumnLayout(name=column.name, kind=kind)
    has_one_mark = False
    if column.numbers:
        entry["numbers"] = [column.numbers.start, column.numbers.stop]
    elif kind == "nominal":
        entry["values"] = column.levels or _categories(source, column, is_guessed)
        if len(set(map(key, entry["values"]))) < len(entry["values"]):
            entry["exact"] = True
        has_one_mark = len(entry["values"]) == 1 and not column.levels and "" in column.text()
    elif kind == "binary" and not column.is_typed:
        has_one_mark = all(truth(cell) and not number(cell) for cell in set(column.cells) - BLANKS)
    if has_one_mark and not BLANKS.isdisjoint(column.text()):
        entry["blank_is_no"] = True
        notice(f"{source}: {column.name!r} holds one mark or nothing, so its empty cells were read as no.")
    return entry


def _categories(source: str, column: Column, is_guessed: bool) -> list[str]:
    known = [single_spaced(cell) for cell in column.text() if key(cell) not in MISSING_ANYWHERE]
    if not is_guessed:
        return sorted(set(known), key=lambda category: (key(category), category))
    categories = list(spellings(known).values())
    if merged := sorted(set(known) - set(categories)):
        notice(
            f"{source}: categories of {column.name!r} that differ from others only in case or form "
            f"were merged ({listed(merged)}). To keep them apart, name the column in `nominal`."
        )
    keys = set(map(key, categories))
    if punctuated := [category for category in categories if is_punctuated(category, keys)]:
        notice(
            f"{source}: categories of {column.name!r} that differ from others only in punctuation "
            f"were kept apart ({listed(punctuated)}). Correct them, or confirm that with `nominal`."
        )
    return categories
