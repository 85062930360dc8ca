"""`lsmm audit`: the rows whose tags are most likely wrong or missing, with the evidence."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsmm.cli.inputs import fitting, recipes, training_rows
from lsmm.cli.messages import tell
from lsmm.cli.outputs import input_access, rounded, show, table_path, write_table
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted
from lsmm.model.audit import Finding, audit
from lsmm.model.fitting import fit
from lsmm.model.tagging import TagCells, row_names
from lsmm.model.training_set import training_set


class Line(NamedTuple):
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
    target, [recipe] = table_path(arguments), recipes([arguments.method], arguments)
    data = training_rows(arguments)
    with fitting([recipe], arguments):
        training = training_set(data, [recipe], arguments.encoder, arguments.encoder_prompt)
        model = fit(recipe, training, all_rows=True)
        findings = list(audit(model, training.data, arguments.top))
    heading, names = row_names(data)
    texts = model.training.excerpts
    lines = [(names[each.row], rank, _line(each, data, names, texts)) for rank, each in enumerate(findings, 1)]
    if arguments.output is None:
        show(f"The {len(lines):,} most doubtful of {counted(len(data), 'row')}, by held-out scores:")
        for name, rank, line in lines:
            show("", f"{rank}. {heading} {name}{': ' + line.text if line.text else ''}")
            show(*(f"   {text}" for text in _as_text(line, heading)))
        return
    rows = ([name, rank, *line] for name, rank, line in lines)
    write_table(target, [heading, "rank", *Line._fields], rows, input_access(arguments))
    if target:
        tell(f"saved {arguments.output}: {counted(len(lines), 'row')}")


def _line(finding: Finding, data: Dataset, names: Sequence[str | int], texts: list[str] | None) -> Line:
    row, label, scores, rival, against, n_neighbors = finding
    labels = data.shown_labels
    tags = TagCells(labels)
    return Line(
        problem="wrong" if data.Y[row, label] else "missing",
        label=labels[label],
        score=rounded(scores[label]),
        tags=tags.of(data.Y[row]),
        best_absent_label=None if rival is None else labels[rival],
        best_absent_score=None if rival is None else rounded(scores[rival]),
        neighbors_against=len(against),
        neighbors=n_neighbors,
        nearest=names[against[0]] if len(against) else None,
        nearest_tags=tags.of(data.Y[against[0]]) if len(against) else None,
        nearest_text=texts[against[0]] if len(against) and texts else None,
        text=texts[row] if texts else None,
    )


def _as_text(line: Line, heading: str) -> Iterator[str]:
    yield f"Tags: {line.tags or 'none'}"
    rival = ""
    if line.problem == "wrong" and (line.best_absent_score or 0) > line.score:
        rival = f", against {line.best_absent_score:.3f} for {line.best_absent_label}"
    yield f"{line.label} may be {line.problem}: it scores {line.score:.3f}{rival}."
    if line.neighbors_against:
        state = "absent from" if line.problem == "wrong" else "present in"
        yield f"That label is {state} {line.neighbors_against} of the {line.neighbors} nearest rows, such as:"
        text = f": {line.nearest_text}" if line.nearest_text else ""
        yield f"{heading} {line.nearest} ({line.nearest_tags or 'no tags'}){text}"
