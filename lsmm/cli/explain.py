"""`lsmm explain`: for each label, the training rows behind a new row's score."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from lsmm._support.threads import blocks
from lsmm.cli.evidence import gather, last_step
from lsmm.cli.inputs import model_and_new_rows, row_names, split_names
from lsmm.cli.outputs import aligned, rounded, show, table_path, write_table
from lsmm.datasets.cells import key
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted, listed
from lsmm.errors import InputError
from lsmm.evaluation.scoring import scores_and_predictions
from lsmm.registry import suggestion
from lsmm.storage.named_model import NamedModel, excerpts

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


def run(arguments: Namespace) -> None:
    target = table_path(arguments)
    model, data = model_and_new_rows(arguments)
    if arguments.row:
        data = data.take(_chosen_rows(data, arguments.row))
    verdicts = _verdicts(model, data, _chosen_labels(model.label_names, arguments.label), arguments.top)
    verdicts = chain([next(verdicts)], verdicts)  # a refusal should come before any output
    heading, names = row_names(data)
    if arguments.output is None:
        for name, text, of_row in zip(names, excerpts(data) or [""] * len(data), verdicts, strict=True):
            show(f"{heading} {name}{text and ': '}{text}", *chain.from_iterable(map(_as_text, of_row)), "")
        return
    rows = (
        [name, label, rounded(score), predicted, rank, *neighbor]
        for name, of_row in zip(names, verdicts, strict=True)
        for label, score, predicted, neighbors in of_row
        for rank, neighbor in enumerate(neighbors, 1)
    )
    write_table(target, [heading, "label", "score", "predicted", "rank", *Neighbor._fields], rows)


def _verdicts(model: NamedModel, data: Dataset, labels: list[int], top: int) -> Iterator[list[Verdict]]:
    """For each row, its labels from the highest score down."""
    for block in blocks(len(data), max(1, min(model._rows_per_block, _NEIGHBORS_PER_BLOCK // (len(labels) * top)))):
        classifier, X = last_step(model.classifier, model._features(data.take(block)))
        evidence = gather(classifier, X, labels, top)
        scores, predictions = (values[:, labels] for values in scores_and_predictions(classifier, X))
        for query in range(len(scores)):
            yield [
                Verdict(
                    model.label_names[labels[place]],
                    float(scores[query, place]),
                    int(predictions[query, place]),
                    _neighbors(model, *(values[query, place].tolist() for values in evidence)),
                )
                for place in np.argsort(-scores[query], kind="stable")
            ]


def _neighbors(model: NamedModel, *evidence: list[Any]) -> list[Neighbor]:
    return [
        Neighbor(
            row + 1 if model.row_numbers is None else int(model.row_numbers[row]),
            model.ids[row] if model.ids else None,
            int(has_label),
            rounded(distance),
            rounded(weight),
            model.excerpts[row] if model.excerpts else None,
        )
        for row, has_label, distance, weight in zip(*evidence, strict=True)
    ]


def _as_text(verdict: Verdict) -> list[str]:
    rows = [
        (
            each.training_id or f"row {each.training_row}",
            "yes" if each.has_label else "no",
            f"{each.distance:.4g}",
            f"{each.weight:.3f}",
            each.text or "",
        )
        for each in verdict.neighbors
    ]
    table = aligned([("Training row", "Has it", "Distance", "Weight", ""), *rows], right=(2, 3))
    title = f"  {verdict.label}: {'yes' if verdict.predicted else 'no'}, score {verdict.score:.3f}"
    return [title, *(f"    {line}" for line in table)]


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
