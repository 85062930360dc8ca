"""`lsmm explain`: for each label, the training rows and the features behind a new row's score."""

import json
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain

from lsmm._support.suggestions import suggestion
from lsmm.cli.inputs import model_and_new_rows, split_names
from lsmm.cli.messages import EXPLAINING, step
from lsmm.cli.outputs import Cell, aligned, input_access, rounded, show, table_path, write_table
from lsmm.datasets.cells import key
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted, listed
from lsmm.errors import InputError
from lsmm.model.explanations import Neighbor, Verdict, verdicts
from lsmm.model.named_model import NamedModel
from lsmm.model.pipelines import can
from lsmm.model.record import excerpts
from lsmm.model.tagging import row_names


def run(arguments: Namespace) -> None:
    target = table_path(arguments)
    model, data = model_and_new_rows(arguments)
    if arguments.row:
        data = data.take(_chosen_rows(data, arguments.row))
    (heading, names), pushes = row_names(data), can(model.classifier, "explain_labels")
    with step(EXPLAINING):
        by_row = verdicts(model, data, _chosen_labels(model, arguments.label), arguments.top)
        by_row = chain([next(by_row)], by_row)  # a refusal should come before any output
        if arguments.output is None:
            for name, text, of_row in zip(names, excerpts(data) or [""] * len(data), by_row, strict=True):
                lines = chain.from_iterable(_as_text(verdict, pushes) for verdict in of_row)
                show(f"{heading} {name}{text and ': '}{text}", *lines, "")
            return
        last = ["features"] * pushes + ["name_weight"] * (model.matcher is not None)
        header = [heading, "label", "score", "predicted", "rank", *Neighbor._fields, *last]
        rows = (
            [name, *cells][: len(header)]
            for name, of_row in zip(names, by_row, strict=True)
            for verdict in of_row
            for cells in _as_cells(verdict)
        )
        write_table(target, header, rows, input_access(arguments))


def _as_cells(verdict: Verdict) -> Iterator[list[Cell]]:
    start: list[Cell] = [verdict.label, rounded(verdict.score), verdict.predicted]
    if verdict.evidence is None:
        yield [*start, *[None] * (len(Neighbor._fields) + 3)]
        return
    neighbors, features, name = verdict.evidence
    as_json = json.dumps({feature: rounded(push) for feature, push in features.items()}, ensure_ascii=False)
    for rank, each in enumerate(neighbors, 1):
        cells = each._replace(distance=rounded(each.distance), weight=rounded(each.weight))
        yield [*start, rank, *cells, as_json, name and rounded(name)]


def _as_text(verdict: Verdict, pushes: bool) -> list[str]:
    title = f"  {verdict.label}: {'yes' if verdict.predicted else 'no'}, score {verdict.score:.3f}"
    if verdict.evidence is None:
        return [f"{title}, which is its frequency, as the row holds nothing that the model knows"]
    neighbors, features, name = verdict.evidence
    rows = [
        (
            each.training_id or f"row {each.training_row}",
            "yes" if each.has_label else "no",
            f"{each.distance:.4g}",
            f"{each.weight:+.3f}" if pushes else f"{each.weight:.3f}",
            each.text or "",
        )
        for each in neighbors
    ]
    lines = aligned(
        [("Training row", "Has label", "Distance", "Effect" if pushes else "Weight", ""), *rows], right=(2, 3)
    )
    strongest = sorted(features.items(), key=lambda item: -abs(item[1]))
    for side, sign in (("For:", 1), ("Against:", -1)):
        if shown := [f"{feature!r} {push:+.2f}" for feature, push in strongest if sign * round(push, 2) > 0]:
            lines.append(f"{side} {', '.join(shown)}")
    if name is not None:
        lines.append(f"The label's name: {name:+.2f}")
    return [title, *(f"    {line}" for line in lines)]


def _chosen_rows(data: Dataset, entries: list[str]) -> list[int]:
    ids = [] if data.ids is None else data.ids.tolist()
    # Among identifiers that are numbers, a mistyped one must not pass for a row's number.
    numbers_allowed = not any(each.isdecimal() for each in ids)
    numbers = list(map(str, data.row_numbers))  # as `lsmm predict` gives them, so an empty row counts too
    chosen = []
    for name in split_names(entries, ids):
        if (found := _matches(name, ids)) or (
            numbers_allowed and name.isdecimal() and (found := _matches(name.lstrip("0"), numbers))
        ):
            chosen += found
        else:
            choices = (
                f"the identifiers {listed(ids, 4)}"
                if ids
                else f"{counted(len(data), 'row')}, with numbers from {numbers[0]} to {numbers[-1]}"
            )
            raise InputError(f"--row {name!r} is not in the file, which has {choices}.")
    return list(dict.fromkeys(chosen))


def _chosen_labels(model: NamedModel, entries: list[str] | None) -> list[int]:
    names, shown = model.label_names, model.shown_labels
    if not entries:
        return list(range(len(names)))
    chosen = []
    for name in split_names(entries, [*names, *shown]):
        if not (found := _matches(name, names) or _matches(name, shown)):
            raise InputError(f"The model has no label {name!r}. {suggestion(name, shown)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _matches(name: str, names: list[str]) -> list[int]:
    """The places of that name; failing that, of those that differ only in case or spaces."""
    exact = [place for place, each in enumerate(names) if each == name]
    return exact or [place for place, each in enumerate(names) if key(each) == key(name)]
