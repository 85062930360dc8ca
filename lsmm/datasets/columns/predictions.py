"""A table that `lsmm predict` wrote, and that a person may have corrected, as tagged rows."""

import json
import re
from dataclasses import replace

from lsmm.datasets.cells import name_key, number, tag_key
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.structures import parse
from lsmm.datasets.table import CellTable, Column, Request

TAGS = "labels"
_SCORE = "score_"
_WRITTEN_BY_MODEL = re.compile(r"score_.+|label_\d+|confidence|unfamiliar", re.DOTALL | re.IGNORECASE)


def is_prediction(table: CellTable) -> bool:
    """Whether `as_tagged_rows` made this table."""
    return table.roles.get("tags") == TAGS and not table.positional


def as_tagged_rows(table: CellTable, request: Request) -> CellTable:
    """Any other table as it is. An output of `predict` with its tags as lists, and without the model's scores."""
    headings = [name.lower() for name in table.names]
    if TAGS not in headings or table.positional:
        return table
    at = headings.index(TAGS)
    written = [column for column in table.columns[at + 1 :] if _WRITTEN_BY_MODEL.fullmatch(column.name)]
    scores = [column for column in written if column.name.lower().startswith(_SCORE)]
    if not scores or not all(number(cell) for column in scores for cell in column.text()[:20] if cell):
        return table
    ranked = [column for column in written if column.name.lower().startswith("label_")]
    names = {tag_key(name) for column in ranked for name in column.written()}
    names = names or {tag_key(column.name[len(_SCORE) :]) for column in scores}
    cells = table.columns[at].written()
    tags_of = {cell: _tags(cell, names) for cell in set(cells) if cell}
    found = {tag_key(tag) for tags in tags_of.values() for tag in tags}
    is_for_review = {"confidence", "unfamiliar"} <= set(headings)
    if found and not is_for_review and 2 * len(found & names) < min(len(found), len(names)):
        return table
    # The model left the cell empty to say that no label applies.
    blank = "" if request.options.empty_labels else "[]"
    lists = [json.dumps(tags_of[cell], ensure_ascii=False) if cell else blank for cell in cells]
    tags = Column(TAGS, lists, known_kind="copy")
    patterns = request.options.column_names("labels", "numeric", "nominal", "ignore")
    named = {column for pattern in patterns for column in table.matching(pattern)}
    unnamed = {column for column in written if column not in named and name_key(column.name) not in request.wanted}
    if len(table.columns) - len(written) <= 2:
        unnamed.difference_update(scores)
    columns = [tags if place == at else column for place, column in enumerate(table.columns) if column not in unnamed]
    return replace(table, columns=columns, roles=table.roles | {"tags": TAGS})


def scores_as_features(table: CellTable) -> list[str]:
    """The scores of an output that kept no features, since they are all that it has to describe its rows."""
    scores = [name for name in table.names if name.lower().startswith(_SCORE)]
    if not is_prediction(table) or len(table.columns) - len(scores) > 2:
        return []
    notice(
        f"{table.source} is an output of `lsmm predict` without features, so its scores serve as such "
        f"({listed(scores, 3)}). To train on its rows, give it as `corrections`, or predict with `keep`."
    )
    return scores


def _tags(cell: str, names: set[str]) -> list[str]:
    """The model writes semicolons. A person may add commas, which separate where they set off one of its labels."""
    if tag_key(cell) not in names and isinstance(items := parse(cell), list):
        return [str(item) for item in items if item]
    tags = []
    for tag in re.split("[;\n]", cell):
        parts = re.split("[,|]", tag)
        is_list = tag_key(tag) not in names and not names.isdisjoint(map(tag_key, parts))
        tags += parts if is_list else [tag]
    return [tag.strip() for tag in tags if tag.strip(" -")]
