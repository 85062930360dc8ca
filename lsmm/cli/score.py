"""`lsmm score`: how a saved model does on labelled rows, overall and for each label."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lsmm.cli.failures import PREDICTING, SCORING, step, writing
from lsmm.cli.inputs import chosen_metrics, model_and_new_rows
from lsmm.cli.messages import tell
from lsmm.cli.outputs import STANDARD_OUTPUT, Cell, aligned, output_path, show, table_path, write_table
from lsmm.cli.scorecard import Scorecard
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted, listed, notice
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.thresholds import parse_rule
from lsmm.model.named_model import NamedModel, excerpts, predicted_blocks


def run(arguments: Namespace) -> None:
    target, page = table_path(arguments), _page_path(arguments)
    metrics = chosen_metrics(arguments, ["micro_f1", *METRICS])
    if arguments.threshold is not None:
        parse_rule(arguments.threshold)  # before the model is loaded
    model, data = model_and_new_rows(arguments, labelled=True)
    known = len(model.label_names)
    unseen = dict(zip(data.label_names[known:], data.Y[:, known:].sum(axis=0).tolist(), strict=True))
    if unseen:
        notice(f"The model has never seen {listed(unseen)}. The figures cover only the labels that it knows.")
    _notice_training_rows(model, data)
    with step(PREDICTING):
        blocks = predicted_blocks(model, data, arguments.threshold, arguments.top, arguments.at_least_one)
        scores, decisions = map(np.vstack, zip(*blocks, strict=True))
    with step(SCORING):
        card = Scorecard(model.label_names, data.Y[:, :known].astype(np.int8), scores, decisions, metrics, unseen)
        summary = f"{model.method} on {counted(len(data), 'row')}, {_how_decided(model, arguments)}"
        if arguments.output != STANDARD_OUTPUT:
            show(summary, "", *aligned(card.overall_cells(), right=[1]), "")
            show(*aligned(card.label_cells(), right=range(1, 8)))
            if unseen:
                show("", *aligned(card.unseen_cells(), right=[1]))
        if arguments.output is not None:
            write_table(target, ["label", "metric", "value"], _long_rows(card))
        if page:
            from lsmm.cli.score_page import write_score_page

            title = f"{Path(arguments.model).name} on {', '.join(Path(file).name for file in arguments.files)}"
            with writing(page):
                write_score_page(page, title, summary, card)
            tell(f"saved {arguments.html}")


def _page_path(arguments: Namespace) -> Path | None:
    if arguments.html is None:
        return None
    page = output_path(arguments, "html")
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html {arguments.html}: the file's name must end in .html, as in --html scores.html.")
    return page


def _notice_training_rows(model: NamedModel, data: Dataset) -> None:
    """Some repeated texts are natural, so it takes most of the rows."""
    trained = set(model.excerpts or [])
    if 2 * sum(text in trained for text in excerpts(data) or []) > len(data):
        notice(
            "Most of these rows have the text of a training row, so the figures are too optimistic. Score other rows."
        )


def _how_decided(model: NamedModel, arguments: Namespace) -> str:
    rule = arguments.threshold or (None if arguments.top else model.threshold)
    flags = [f"--threshold {rule}"] * bool(rule) + [f"--top {arguments.top}"] * bool(arguments.top)
    flags += ["--at-least-one"] * arguments.at_least_one
    return f"with {' '.join(flags)}" if flags else "with the model's own threshold rule"


def _long_rows(card: Scorecard) -> Iterator[list[Cell]]:
    for each in card.overall:
        yield [None, each.name, each.value]
    for label, name in enumerate(card.label_names):
        for column in card.per_label:
            yield [name, column.name, column.values[label].item()]
    for name, count in card.unseen.items():
        yield [name, "unseen_rows", count]
