"""`lsmm score`: how a saved model does on labelled rows, overall and for each label."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from lsmm.cli.inputs import check_rules, chosen_decider, chosen_metrics, model_and_new_rows
from lsmm.cli.messages import SCORING, step, tell, writing
from lsmm.cli.outputs import STANDARD_OUTPUT, Cell, aligned, output_path, rule_flags, show, table_path, write_table
from lsmm.datasets.messages import counted
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.model.decisions import Decider
from lsmm.model.scorecard import Scorecard, score_model


def run(arguments: Namespace) -> None:
    target, page = table_path(arguments), _page_path(arguments)
    metrics = chosen_metrics(arguments, ["micro_f1", *METRICS])
    check_rules(arguments)
    model, data = model_and_new_rows(arguments, labelled=True)
    with step(SCORING):
        decider = chosen_decider(model, arguments)
        card = score_model(model, data, metrics, decider)
        summary = f"{model.method} on {counted(len(data), 'row')}, {_how_decided(decider)}. {_trained_on(card)}"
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


def _how_decided(decider: Decider) -> str:
    flags = rule_flags(decider.rules)
    flags += ["--top", str(decider.top)] * bool(decider.top) + ["--at-least-one"] * decider.at_least_one
    return f"with {shlex.join(flags)}" if flags else "with the model's own threshold rule"


def _trained_on(card: Scorecard) -> str:
    if card.n_trained is None:
        return "The model cannot tell whether it was trained on any of them."
    return f"It was trained on {f'{card.n_trained:,}' if card.n_trained else 'none'} of them."


def _long_rows(card: Scorecard) -> Iterator[list[Cell]]:
    for each in card.overall:
        yield [None, each.name, each.value]
    for label, name in enumerate(card.label_names):
        for column in card.per_label:
            yield [name, column.name, column.values[label].item()]
    for name, count in card.unseen.items():
        yield [name, "unseen_rows", count]
