"""`lsmm predict`: each new row's labels and scores."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import chain

import numpy as np

from lsmm.cli.inputs import check_rules, chosen_decider, model_and_new_rows
from lsmm.cli.messages import PREDICTING, step, tell
from lsmm.cli.outputs import Cell, input_access, table_path, write_table
from lsmm.datasets.messages import counted
from lsmm.model.tagging import Part, TagTable


def run(arguments: Namespace) -> None:
    target = table_path(arguments)
    check_rules(arguments)
    model, data = model_and_new_rows(arguments)
    with step(PREDICTING):
        table = TagTable(model, data, chosen_decider(model, arguments), arguments.review, arguments.best)
        parts = table.parts()
        parts = chain([next(parts)], parts)  # a refusal should come before any output
        write_table(target, table.header, chain.from_iterable(map(_rows, parts)), input_access(arguments))
    if target:
        tell(f"saved {arguments.output}: {counted(len(data), 'row')}")


def _rows(part: Part) -> Iterator[list[Cell]]:
    columns = [cells.tolist() if isinstance(cells, np.ndarray) else cells for cells in part.columns]
    for *cells, scores in zip(*columns, part.scores, strict=True):
        yield cells + scores.tolist()
