"""`lsmm audit`: the rows whose tags are most likely wrong or missing, with the evidence."""

from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Indices, Matrix
from lsmm.classifiers.brknn import BRKNN
from lsmm.cli import training
from lsmm.cli.evidence import through_steps
from lsmm.cli.inputs import row_names, training_rows
from lsmm.cli.messages import tell
from lsmm.cli.outputs import rounded, show, table_path, write_table
from lsmm.cli.tags import TagCells
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted, listed, notice
from lsmm.model.audit import find_suspects
from lsmm.model.fitting import fit_recipe, with_held_out
from lsmm.model.named_model import NamedModel, is_auto, prepared

NEIGHBORS = 10


class Finding(NamedTuple):
    """`neighbors_against` of the row's nearest `neighbors` differ from it on the label, and `nearest` is the first."""

    problem: str
    label: str
    score: float
    tags: str
    best_absent_label: str | None
    best_absent_score: float | None
    neighbors_against: int
    neighbors: int
    nearest: str | int | None
    nearest_tags: str | None
    nearest_text: str | None
    text: str | None


def run(arguments: Namespace) -> None:
    target, recipe = table_path(arguments), training.recipe(arguments.method, arguments)
    data = training_rows(arguments)
    if lone := [name for name, count in zip(data.label_names, data.Y.sum(axis=0), strict=True) if count == 1]:
        notice(f"Only one row has {listed(lone)}, and a label cannot be audited from a single row. Check the spelling.")
    with training.fitting(recipe.method, arguments):
        model = with_held_out(fit_recipe(recipe, data), recipe, data, arguments.folds, all_rows=True)
        scores = model.held_out_scores(all_rows=True).scores
        suspects = find_suspects(scores, data.Y, calibrated=is_auto(model))
        rows, labels = suspects.rows[: arguments.top], suspects.labels[: arguments.top]
        findings = list(_findings(model, data, scores, rows, labels))
    heading, names = row_names(data)
    if arguments.output is None:
        show(f"The {len(rows):,} most doubtful of {counted(len(data), 'row')}, by held-out scores:")
        for rank, (row, finding) in enumerate(zip(rows, findings, strict=True), 1):
            show("", f"{rank}. {heading} {names[row]}{': ' + finding.text if finding.text else ''}")
            show(*(f"   {line}" for line in _as_text(finding, heading)))
        return
    lines = ([names[row], rank, *finding] for rank, (row, finding) in enumerate(zip(rows, findings, strict=True), 1))
    write_table(target, [heading, "rank", *Finding._fields], lines)
    if target:
        tell(f"saved {arguments.output}: {counted(len(rows), 'row')}")


def _findings(model: NamedModel, data: Dataset, scores: Matrix, rows: Indices, labels: Indices) -> Iterator[Finding]:
    tags, names, texts = TagCells(data.label_names), row_names(data)[1], model.excerpts
    for row, label, nearest in zip(rows, labels, _nearest_rows(model, data, rows), strict=True):
        absent = np.flatnonzero(data.Y[row] == 0)
        rival = absent[scores[row, absent].argmax()] if len(absent) else None
        others = nearest[nearest != row][:NEIGHBORS]
        against = others[data.Y[others, label] != data.Y[row, label]]
        yield Finding(
            problem="wrong" if data.Y[row, label] else "missing",
            label=data.label_names[label],
            score=rounded(scores[row, label]),
            tags=tags.of(data.Y[row]),
            best_absent_label=None if rival is None else data.label_names[rival],
            best_absent_score=None if rival is None else rounded(scores[row, rival]),
            neighbors_against=len(against),
            neighbors=len(others),
            nearest=names[against[0]] if len(against) else None,
            nearest_tags=tags.of(data.Y[against[0]]) if len(against) else None,
            nearest_text=texts[against[0]] if len(against) and texts else None,
            text=texts[row] if texts else None,
        )


def _nearest_rows(model: NamedModel, data: Dataset, rows: Indices) -> Indices:
    """With each row itself among them. A distance that is learned alone would draw a row toward its wrong tag."""
    if is_auto(model):
        classifier, X = through_steps(model.classifier, prepared(model, data.take(rows)))
        return classifier.explain(X, NEIGHBORS + 1).rows
    X, count = prepared(model, data), min(NEIGHBORS + 1, len(data))
    return BRKNN(count).fit(X, data.Y).explain(X[rows], count, labels=[0]).rows[:, 0]


def _as_text(finding: Finding, heading: str) -> Iterator[str]:
    yield f"Tags: {finding.tags or 'none'}"
    rival = ""
    if finding.problem == "wrong" and (finding.best_absent_score or 0) > finding.score:
        rival = f", against {finding.best_absent_score:.3f} for {finding.best_absent_label}"
    yield f"{finding.label} may be {finding.problem}: it scores {finding.score:.3f}{rival}."
    if finding.neighbors_against:
        state = "absent from" if finding.problem == "wrong" else "present in"
        yield f"That label is {state} {finding.neighbors_against} of the {finding.neighbors} nearest rows, such as:"
        text = f": {finding.nearest_text}" if finding.nearest_text else ""
        yield f"{heading} {finding.nearest} ({finding.nearest_tags or 'no tags'}){text}"
