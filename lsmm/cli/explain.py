"""`lsmm explain`: for each label, the training rows and the features behind a new row's score."""

import json
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from lsmm._support.threads import blocks
from lsmm.cli.evidence import Evidence, gather
from lsmm.cli.failures import EXPLAINING, step
from lsmm.cli.inputs import model_and_new_rows, row_names, split_names
from lsmm.cli.outputs import Cell, aligned, rounded, show, table_path, write_table
from lsmm.datasets.cells import key
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted, listed
from lsmm.errors import InputError
from lsmm.model.named_model import NamedModel, decide, excerpts, is_auto, prepared, rows_per_block
from lsmm.registry import suggestion

_NEIGHBORS_PER_BLOCK = 2**21


class Neighbor(NamedTuple):
    training_row: int
    training_id: str | None
    has_label: int
    distance: float
    weight: float
    text: str | None


class Verdict(NamedTuple):
    label: str
    score: float
    predicted: int
    neighbors: list[Neighbor]
    features: dict[str, float]


def run(arguments: Namespace) -> None:
    target = table_path(arguments)
    model, data = model_and_new_rows(arguments)
    if arguments.row:
        data = data.take(_chosen_rows(data, arguments.row))
    (heading, names), pushes = row_names(data), is_auto(model)
    with step(EXPLAINING):
        verdicts = _verdicts(model, data, _chosen_labels(model.label_names, arguments.label), arguments.top)
        verdicts = chain([next(verdicts)], verdicts)  # a refusal should come before any output
        if arguments.output is None:
            for name, text, of_row in zip(names, excerpts(data) or [""] * len(data), verdicts, strict=True):
                lines = chain.from_iterable(_as_text(verdict, pushes) for verdict in of_row)
                show(f"{heading} {name}{text and ': '}{text}", *lines, "")
            return
        rows = (
            [name, *cells]
            for name, of_row in zip(names, verdicts, strict=True)
            for verdict in of_row
            for cells in _as_cells(verdict, pushes)
        )
        last = ["features"] if pushes else []
        write_table(target, [heading, "label", "score", "predicted", "rank", *Neighbor._fields, *last], rows)


def _verdicts(model: NamedModel, data: Dataset, labels: list[int], top: int) -> Iterator[list[Verdict]]:
    """For each row, its labels from the highest score down."""
    for block in blocks(len(data), max(1, min(rows_per_block(model), _NEIGHBORS_PER_BLOCK // (len(labels) * top)))):
        rows = data.take(block)
        X = prepared(model, rows)
        scores, predictions = decide(model, X, model.fitted_thresholds)
        for row, of_row in enumerate(gather(model, rows, X, labels, top)):
            verdicts = [
                Verdict(
                    model.label_names[label],
                    float(scores[row, label]),
                    int(predictions[row, label]),
                    _neighbors(model, evidence),
                    evidence.features,
                )
                for label, evidence in zip(labels, of_row, strict=True)
            ]
            yield sorted(verdicts, key=lambda verdict: -verdict.score)


def _neighbors(model: NamedModel, evidence: Evidence) -> list[Neighbor]:
    columns = evidence.rows, evidence.has_label, evidence.distances, evidence.weights
    return [
        Neighbor(
            row + 1 if model.row_numbers is None else int(model.row_numbers[row]),
            model.ids[row] if model.ids else None,
            int(has_label),
            rounded(distance),
            rounded(weight),
            model.excerpts[row] if model.excerpts else None,
        )
        for row, has_label, distance, weight in zip(*map(np.ndarray.tolist, columns), strict=True)
    ]


def _as_cells(verdict: Verdict, with_features: bool) -> Iterator[list[Cell]]:
    features = {name: rounded(push) for name, push in verdict.features.items()}
    last = [json.dumps(features, ensure_ascii=False)] if with_features else []
    for rank, neighbor in enumerate(verdict.neighbors, 1):
        yield [verdict.label, rounded(verdict.score), verdict.predicted, rank, *neighbor, *last]


def _as_text(verdict: Verdict, pushes: bool) -> list[str]:
    rows = [
        (
            each.training_id or f"row {each.training_row}",
            "yes" if each.has_label else "no",
            f"{each.distance:.4g}",
            f"{each.weight:+.3f}" if pushes else f"{each.weight:.3f}",
            each.text or "",
        )
        for each in verdict.neighbors
    ]
    lines = aligned(
        [("Training row", "Has label", "Distance", "Effect" if pushes else "Weight", ""), *rows], right=(2, 3)
    )
    for title, sign in (("For:", 1), ("Against:", -1)):
        features = sorted(verdict.features.items(), key=lambda item: -abs(item[1]))
        if side := [f"{name!r} {push:+.2f}" for name, push in features if sign * round(push, 2) > 0]:
            lines.append(f"{title} {', '.join(side)}")
    title = f"  {verdict.label}: {'yes' if verdict.predicted else 'no'}, score {verdict.score:.3f}"
    return [title, *(f"    {line}" for line in lines)]


def _chosen_rows(data: Dataset, entries: list[str]) -> list[int]:
    ids = [] if data.ids is None else data.ids.tolist()
    # Among identifiers that are numbers, a mistyped one must not pass for a row's number.
    numbers_allowed = not any(each.isdecimal() for each in ids)
    chosen = []
    for name in split_names(entries, ids):
        if found := _matches(name, ids):
            chosen += found
        elif numbers_allowed and name.isdecimal() and 1 <= int(name) <= len(data):
            chosen.append(int(name) - 1)
        else:
            choices = f"the identifiers {listed(ids, 4)}" if ids else counted(len(data), "row") + ", numbered from 1"
            raise InputError(f"--row {name!r} is not in the file, which has {choices}.")
    return list(dict.fromkeys(chosen))


def _chosen_labels(names: list[str], entries: list[str] | None) -> list[int]:
    chosen = []
    for name in split_names(entries, names) if entries else names:
        if not (found := _matches(name, names)):
            raise InputError(f"The model has no label {name!r}. {suggestion(name, names)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _matches(name: str, names: list[str]) -> list[int]:
    """The places of that name; failing that, of those that differ only in case or spaces."""
    exact = [place for place, each in enumerate(names) if each == name]
    return exact or [place for place, each in enumerate(names) if key(each) == key(name)]
