"""Sheets whose tags replace those of the same identifiers, and whose other lines become rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lsmm.datasets.cells import tag_key, words
from lsmm.datasets.columns.identifiers import first_lines, refuse_contradictions, united
from lsmm.datasets.columns.label_choice import aligned, read_labels
from lsmm.datasets.columns.label_lists import code_key
from lsmm.datasets.columns.labels import UNKNOWN, WAYS_OUT, Labels, Trained, from_columns
from lsmm.datasets.columns.predictions import TAGS, is_prediction
from lsmm.datasets.layout import LabelLayout
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column, stack
from lsmm.errors import InputError

_EMPTY = -2  # a cell that no sheet has a column for


class Correction(NamedTuple):
    sheet: CellTable
    is_data: bool  # it was given as a data file, so it needs no identifiers, and all its lines must become rows


@dataclass(frozen=True)
class Corrector:
    """Applies corrections to a table that has only the columns in use."""

    options: ReaderOptions
    layout: LabelLayout
    id_name: str | None
    needed: list[str]  # the columns without which a line cannot become a row
    texts: list[str]

    def apply(self, table: CellTable, labels: Labels, corrections: list[Correction]) -> tuple[CellTable, Labels]:
        before = labels
        for correction in corrections:
            table, labels = self._corrected(table, labels, correction)
        return table, self._tidied(before, _without_empty_cells(table, labels))

    def _corrected(self, table: CellTable, labels: Labels, correction: Correction) -> tuple[CellTable, Labels]:
        sheet = correction.sheet
        ids = self._ids(table, correction)
        found, covered = self._labels(sheet, labels.names)
        firsts = first_lines([name if is_tagged else "" for name, is_tagged in zip(ids, found.tagged, strict=True)])
        refuse_contradictions(sheet, found, firsts, ids, repr(self.id_name))
        said = np.where(covered, united(found.Y, firsts), _EMPTY).astype(np.int8)
        lines = np.flatnonzero(found.tagged & (firsts == np.arange(len(sheet)))).tolist()
        line_of_row = self._lines_of_rows(table, {ids[line]: line for line in lines if ids[line]})
        rows = np.flatnonzero(line_of_row >= 0)
        self._refuse_other_rows(table, sheet, rows, line_of_row[rows])
        new_lines = sorted(set(lines) - set(line_of_row.tolist()))
        added = self._addable(table, correction, new_lines, ids, has_matches=bool(len(rows)))

        Y = _widened(labels, found)
        answers = said[line_of_row[rows]]
        corrected = np.where(answers >= 0, answers, Y[rows])
        changed = (corrected != Y[rows]).any(axis=1) | ~labels.tagged[rows]
        Y[rows] = corrected
        tagged = labels.tagged.copy()
        tagged[rows] |= covered.all()
        report = f"{sheet.source} changed the tags of {counted(len(set(line_of_row[rows[changed]])), 'row')}"
        report += f", and added {counted(len(added), 'row')}." if added else "."
        if new_names := found.names[len(labels.names) :]:
            report += f" It brings new labels ({listed(new_names)})."
        if skipped := int((~found.tagged).sum()):
            report += f" It has {counted(skipped, 'line')} left out as not yet tagged. Write [] for no tags."
        notice(report)
        tagged = np.append(tagged, np.ones(len(added), bool))
        labels = labels._replace(Y=np.vstack([Y, said[added]]), names=found.names, tagged=tagged)
        return _with_lines(table, sheet, added), labels

    def _ids(self, table: CellTable, correction: Correction) -> list[str]:
        sheet = correction.sheet
        if self.id_name and (column := sheet.get(self.id_name)):
            return column.written()
        if correction.is_data:
            return [""] * len(sheet)
        lacking = f"{sheet.source} has no column {self.id_name!r}" if self.id_name else f"{table.source} has none"
        raise InputError(
            f"`corrections` finds rows by their identifiers, but {lacking}. Give both files such a column, and name "
            f"it in `id`. If {sheet.source} holds further rows, give it as one more data file."
        )

    def _labels(self, sheet: CellTable, names: list[str]) -> tuple[Labels, np.ndarray]:
        """The sheet's labels, as `names` and then any others, and which of those it speaks of."""
        layout = self.layout
        options = replace(self.options, labels=[], tags=[], label_names=None, label_descriptions=None, corrections=[])
        free = [column for column in sheet.columns if column.name != self.id_name and column.name not in self.needed]
        own = {column for name in layout["columns"] for column in sheet.matching(name)}
        own |= {column for name in self.options.column_names("tags", "labels") for column in sheet.matching(name)}
        columns = [column for column in free if column in own]
        if is_prediction(sheet):
            if columns and TAGS not in layout["columns"]:
                notice(f"{sheet.source}: the tags were taken from {TAGS!r}, and not from {columns[0].name!r}.")
            options = replace(options, tags=[TAGS], empty_labels="absent")
            layout = layout | {"are_vectors": False}
        elif columns and layout["are_tags"]:
            options = replace(options, tags=[column.name for column in columns])
        elif columns := columns or [column for column in free if tag_key(column.name) in set(map(tag_key, names))]:
            found = from_columns(sheet, columns, options, Trained(layout, names, allows_blanks=True))
            name_of = dict(zip(map(tag_key, layout["columns"]), layout["names"].values(), strict=False))
            found = found._replace(names=[name_of.get(tag_key(name), name) for name in found.names])
            every = aligned(found, names)
            return every, np.isin(list(map(tag_key, every.names)), list(map(tag_key, found.names)))
        elif sheet.get(TAGS) or len(free) == 1:
            options = replace(options, tags=[TAGS if sheet.get(TAGS) else free[0].name])
        else:
            raise InputError(
                f"{sheet.source} has no column of labels among {listed(sheet.names)}. Name its columns as the data "
                f"does ({listed(layout['columns'], 3)}), or list each row's tags in a column {TAGS!r}."
            )
        found = read_labels(sheet, options, set(), Trained(layout, names, allows_blanks=True))[0]
        if all(map(str.isdecimal, names)):  # a program writes 2.0 for the code 2 in a column that has gaps
            codes = {code_key(name): name for name in names}
            by_value = [name if name in names else codes.get(code_key(name), name) for name in found.names]
            found = aligned(found._replace(names=by_value), names)
        return found, np.ones(len(found.names), bool)

    def _lines_of_rows(self, table: CellTable, line_of: dict[str, int]) -> np.ndarray:
        """For each row its line, or -1. A spreadsheet may have made 7 of the identifier 007."""
        own = table.find(self.id_name, "`id`").written() if self.id_name else [""] * len(table)
        exact = set(own)
        by_value = {code_key(name): line for name, line in line_of.items() if name not in exact and name.isdecimal()}
        return np.array([line_of.get(name, by_value.get(code_key(name), -1) if by_value else -1) for name in own])

    def _refuse_other_rows(self, table: CellTable, sheet: CellTable, rows: np.ndarray, lines: np.ndarray) -> None:
        """A later batch may count from 1 again. A few texts that differ were only mended."""
        for name in filter(sheet.get, self.texts):
            own, theirs = (each.find(name, "`text`").text() for each in (table, sheet))
            pairs = zip(rows.tolist(), lines.tolist(), strict=True)
            others = [(row, line) for row, line in pairs if theirs[line] and _differ(own[row], theirs[line])]
            if len(others) > len(rows) / 2:
                row, line = others[0]
                raise InputError(
                    f"{sheet.places[line]} has the same {self.id_name!r} as {table.places[row]}, but another {name!r} "
                    f"({counted(len(others), 'such line')} in all). Give new rows identifiers of their own or, if "
                    f"these are the same rows, remove {name!r} from that sheet."
                )

    def _addable(
        self, table: CellTable, correction: Correction, lines: list[int], ids: list[str], has_matches: bool
    ) -> list[int]:
        sheet = correction.sheet
        lacking = [name for name in self.needed if not sheet.get(name)]
        if not lines or not lacking:
            return lines
        problem = (
            f"{sheet.source} has {counted(len(lines), 'row')} that {table.source} does not"
            + (f", such as {shown(ids[lines[0]])}," if ids[lines[0]] else ",")
            + f" and lacks their {listed(lacking)}."
        )
        advice = "To train on them, add those columns, as `keep` does for `lsmm predict`."
        if correction.is_data or not has_matches:
            raise InputError(f"{problem} {advice}")
        notice(f"{problem} They were left out. {advice}")
        return []

    def _tidied(self, before: Labels, labels: Labels) -> Labels:
        """The labels as one sheet with the corrected tags would have given them."""
        order = list(range(len(labels.names)))
        if labels.numbers is not None and not self.layout["names"] and not self.options.label_names:
            had_rows = np.pad((before.Y == 1).any(axis=0), (0, len(order) - len(before.names)))
            is_gone = had_rows & ~(labels.Y == 1).any(axis=0) & (self.options.label_descriptions is None)
            order = sorted(np.flatnonzero(~is_gone).tolist(), key=lambda place: tag_key(labels.names[place]))
        names = [labels.names[place] for place in order]
        described = dict(zip(before.names, before.descriptions or (), strict=False))
        descriptions = [described.get(name, "") for name in names] if before.descriptions else None
        return labels._replace(Y=labels.Y[:, order], names=names, descriptions=descriptions)


def _differ(one: str, other: str) -> bool:
    own, theirs = set(words(one)), set(words(other))
    return 2 * len(own & theirs) < len(own | theirs)


def _widened(labels: Labels, found: Labels) -> np.ndarray:
    """With the new labels. A row that lists its tags says no to a new tag, but nothing to a new column."""
    cells = np.full((len(labels.Y), len(found.names) - len(labels.names)), _EMPTY, np.int8)
    if labels.lists_tags and found.lists_tags:
        cells[:] = np.where(labels.closed_rows(), 0, UNKNOWN)[:, None]
    return np.hstack([labels.Y, cells])


def _without_empty_cells(table: CellTable, labels: Labels) -> Labels:
    empty = (labels.Y == _EMPTY) & labels.tagged[:, None]
    if labels.empty_labels is None and empty.any():
        row, index = np.argwhere(empty)[0]
        raise InputError(
            f"{table.places[row]}: the label {labels.names[index]!r} is missing ({empty.sum()} in all), since only "
            f"some sheets have it. Correct its spelling, fill it in, or {WAYS_OUT}."
        )
    Y = np.where(labels.Y == _EMPTY, UNKNOWN if labels.empty_labels == "unknown" else 0, labels.Y).astype(np.int8)
    is_left_out = empty.any(axis=1) & (labels.empty_labels == "untagged")
    return labels._replace(Y=Y, tagged=labels.tagged & ~is_left_out)


def _with_lines(table: CellTable, sheet: CellTable, lines: list[int]) -> CellTable:
    if not lines:
        return table
    columns = [sheet.get(name) or Column(name, [""] * len(sheet)) for name in table.names]
    added = replace(sheet, columns=columns).take(lines)
    files = np.append(table.files, np.full(len(lines), table.files.max() + 1))
    return replace(stack([table, added]), files=files)
