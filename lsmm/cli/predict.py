"""`lsmm predict`: each new row's labels and scores."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import chain

from lsmm.cli.inputs import check_rules, chosen_decider, model_and_new_rows, row_names
from lsmm.cli.messages import PREDICTING, step, tell
from lsmm.cli.outputs import Cell, TagCells, input_access, rounded, table_path, write_table
from lsmm.datasets.messages import counted
from lsmm.model.decisions import best_labels
from lsmm.model.named_model import Predicted


def run(arguments: Namespace) -> None:
    target = table_path(arguments)
    check_rules(arguments)
    model, data = model_and_new_rows(arguments)
    heading, names = row_names(data)
    with step(PREDICTING):
        blocks = model.blocks(data, chosen_decider(model, arguments))
        blocks = chain([next(blocks)], blocks)  # a refusal should come before any output
        cells = (row for block in blocks for row in _cells(block, model.label_names, arguments.best))
        rows = ([name, *row] for name, row in zip(names, cells, strict=True))
        write_table(
            target, [heading, "labels", *_headings(model.label_names, arguments.best)], rows, input_access(arguments)
        )
    if target:
        tell(f"saved {arguments.output}: {counted(len(data), 'row')}")


def _headings(label_names: list[str], best: int | None) -> list[str]:
    if best is None:
        return [f"score_{label}" for label in label_names]
    return [f"{kind}_{rank + 1}" for rank in range(min(best, len(label_names))) for kind in ("label", "score")]


def _cells(block: Predicted, label_names: list[str], best: int | None) -> Iterator[list[Cell]]:
    tags = TagCells(label_names)
    for scores, decisions in zip(block.scores, block.decisions, strict=True):
        if best is None:
            yield [tags.of(decisions), *map(rounded, scores.tolist())]
        else:
            pairs = ((label_names[label], rounded(scores[label])) for label in best_labels(scores[None], best)[0])
            yield [tags.of(decisions), *chain.from_iterable(pairs)]
