"""One table from several files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsmm.datasets.messages import listed
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


def stack(tables: Sequence[CellTable]) -> CellTable:
    """One table with the rows of all, their columns matched by name."""
    if len(tables) == 1:
        return tables[0]
    if all(table.positional == "libsvm" for table in tables):
        # LIBSVM leaves out features and labels that do not occur.
        declared = sorted({name for t in tables for name in t.declared_labels}, key=lambda name: (len(name), name))
        names = [tables[0].names[0], *declared]
    else:
        if len({table.numbers for table in tables}) > 1:
            tables = [table.spread() for table in tables]
        for table in tables[1:]:
            _check_same_columns(tables[0], table)
        declared = next((table.declared_labels for table in tables if table.declared_labels), [])
        names = tables[0].names
    return replace(
        tables[0],
        source=" + ".join(dict.fromkeys(table.source for table in tables)),
        columns=[_joined([t.get(name) or Column.zeros(name, len(t)) for t in tables]) for name in names],
        places=[place for table in tables for place in table.places],
        declared_labels=declared,
        semicolons=any(table.semicolons for table in tables),
    )


def _check_same_columns(first: CellTable, other: CellTable) -> None:
    differing = [n for n in first.names if not other.get(n)] + [n for n in other.names if not first.get(n)]
    if differing or len(first.columns) != len(other.columns):
        raise InputError(
            f"{first.source} and {other.source} cannot be stacked: only one has {listed(differing)}. "
            "Give them the same columns."
        )


def _joined(parts: list[Column]) -> Column:
    first = parts[0]
    if ranges := [part.numbers for part in parts if part.numbers is not None]:
        from scipy import sparse

        numbers = range(min(each.start for each in ranges), max(each.stop for each in ranges))
        matrix = sparse.vstack([part.renumbered(numbers).cells for part in parts], format="csr")
        return replace(first, cells=matrix, numbers=numbers)
    if not all(part.is_typed for part in parts):
        declared = [part.levels for part in parts if part.levels is not None]
        levels = list(dict.fromkeys(v for part in declared for v in part)) if len(declared) == len(parts) else None
        return replace(first, cells=[cell for part in parts for cell in part.text()], rows=None, levels=levels)
    cells = np.concatenate([part.cells for part in parts])
    if all(part.rows is None for part in parts):
        return replace(first, cells=cells)
    rows, size = [], 0
    for part in parts:
        rows.append(size + part.stored_rows)
        size += part.size or len(part.cells)
    return replace(first, cells=cells, rows=np.concatenate(rows), size=size)
