"""`lsmm score`: how a saved model does on labelled rows, overall and for each label."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from lsmm.cli.inputs import chosen_metrics, model_and_new_rows
from lsmm.cli.messages import SCORING, step, tell, writing
from lsmm.cli.outputs import STANDARD_OUTPUT, Cell, aligned, output_path, show, table_path, write_table
from lsmm.datasets.messages import counted
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.thresholds import parse_rule
from lsmm.model.named_model import NamedModel
from lsmm.model.scorecard import Scorecard, score_model


def run(arguments: Namespace) -> None:
    target, page = table_path(arguments), _page_path(arguments)
    metrics = chosen_metrics(arguments, ["micro_f1", *METRICS])
    if arguments.threshold is not None:
        parse_rule(arguments.threshold)  # before the model is loaded
    model, data = model_and_new_rows(arguments, labelled=True)
    with step(SCORING):
        card = score_model(model, data, metrics, arguments.threshold, arguments.top, arguments.at_least_one)
        summary = f"{model.method} on {counted(len(data), 'row')}, {_how_decided(model, arguments)}"
        if arguments.output != STANDARD_OUTPUT:
            show(summary, "", *aligned(card.overall_cells(), right=[1]), "")
            show(*aligned(card.label_cells(), right=range(1, 8)))
            if card.unseen:
                show("", *aligned(card.unseen_cells(), right=[1]))
        if arguments.output is not None:
            write_table(target, ["label", "metric", "value"], _long_rows(card))
        if page:
            from lsmm.reporting.score_page import write_score_page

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
