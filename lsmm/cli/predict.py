"""`lsmm predict`: each new row's labels, and its score for every label."""

import json
from argparse import Namespace
from itertools import compress

from lsmm.cli.inputs import model_and_new_rows, row_names
from lsmm.cli.messages import tell
from lsmm.cli.outputs import rounded, table_path, write_table
from lsmm.datasets.messages import counted


def run(arguments: Namespace) -> None:
    target = table_path(arguments)
    model, data = model_and_new_rows(arguments)
    scores, predictions = model._scores_and_predictions(data)
    heading, names = row_names(data)
    as_list = any(";" in label for label in model.label_names)

    def cell(predicted: list[int]) -> str:
        labels = list(compress(model.label_names, predicted))
        return json.dumps(labels, ensure_ascii=False) if as_list else ";".join(labels)

    rows = (
        [name, cell(predicted.tolist()), *map(rounded, row_scores.tolist())]
        for name, predicted, row_scores in zip(names, predictions, scores, strict=True)
    )
    write_table(target, [heading, "labels", *(f"score_{label}" for label in model.label_names)], rows)
    if target:
        tell(f"saved {arguments.output}: {counted(len(data), 'row')}")
