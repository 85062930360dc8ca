"""`lsmm fit`: train on all rows, save the model, and tell what to expect of it."""

import math
from argparse import Namespace
from pathlib import Path

from lsmm.cli.inputs import fitting, recipes, row_names, training_rows
from lsmm.cli.messages import tell, writing
from lsmm.cli.outputs import (
    STANDARD_OUTPUT,
    TagCells,
    aligned,
    output_path,
    reduction_summary,
    rounded,
    show,
    table_path,
    write_table,
)
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted
from lsmm.errors import InputError
from lsmm.evaluation.thresholds import OutOfReachError, Rule
from lsmm.model.fitting import chosen_rule, fit_recipe, training_set, with_held_out, with_rule
from lsmm.model.named_model import NamedModel
from lsmm.model.scorecard import expectations, figure
from lsmm.storage.model_file import check_savable, is_model_file, save_model


def run(arguments: Namespace) -> None:
    target, table = _model_path(arguments), table_path(arguments, "held_out")
    [recipe] = recipes([arguments.method], arguments)
    rule = chosen_rule(recipe, arguments.threshold)
    try:
        check_savable(recipe.centered_classifier())
    except InputError:
        raise InputError(f"{recipe.method} can be evaluated, but not saved. Choose another --method.") from None

    data = training_rows(arguments)
    with fitting([recipe], arguments):
        data, encoder = training_set(data, [recipe], arguments.encoder)
        model = fit_recipe(recipe, data, encoder)
        if model.preparation is not None and model.preparation.reduction_ != "none":
            tell(reduction_summary(model.preparation))
        model = with_held_out(model, recipe, data, arguments.folds, rule, all_rows=arguments.held_out is not None)
    unmet = None
    try:
        model = with_rule(model, rule)
    except OutOfReachError as error:  # the fit may have taken long, so it is kept
        model = with_rule(model, chosen_rule(recipe, None))
        unmet = InputError(f"{error} The model was saved without that rule, and `lsmm predict` can be given another.")
    with writing(target):
        save_model(model, target)
    sizes = f"{counted(len(data), 'row')} and {counted(data.Y.shape[1], 'label')}"
    decided = f", with `threshold={model.threshold}`" if model.threshold else ""
    tell(f"saved {arguments.output}: {recipe.title} on {sizes}{decided}")
    with fitting([recipe], arguments):
        if arguments.held_out != STANDARD_OUTPUT:
            _show_expectations(model, rule)
        if arguments.held_out is not None:
            _write_held_out(table, model, data)
    if unmet:
        raise unmet


def _model_path(arguments: Namespace) -> Path:
    if arguments.output == STANDARD_OUTPUT:
        raise InputError("A model cannot be written to standard output. Name a file, as in -o model.lsmm.")
    target = output_path(arguments)
    if target.exists() and target.stat().st_size and not is_model_file(target):
        raise InputError(f"-o {arguments.output} would overwrite a file that is not a model. Choose another name.")
    return target


def _show_expectations(model: NamedModel, chosen: Rule | None) -> None:
    if not (expected := expectations(model, chosen)):
        show("To estimate the precision and recall under each --threshold, fit with --folds 5.")
        return
    rows = [["--threshold", "Precision", "Recall", "Micro-F1", "Macro-F1", "Untagged rows"]]
    for name, found in expected.by_rule.items():
        if found is None or math.isnan(found.untagged):
            rows.append([name, "out of reach" if found is None else "too few rows to judge", "", "", "", ""])
        else:
            rows.append([name, *map(figure, found[:-1]), figure(found.untagged, ".1%")])
    show(f"What to expect on new rows, estimated from the held-out scores of {expected.n_rows:,} training rows:", "")
    show(*aligned(rows, right=range(1, 6)))


def _write_held_out(table: Path | None, model: NamedModel, data: Dataset) -> None:
    held_out, (heading, names) = model.held_out_scores(all_rows=True), row_names(data)
    cells = TagCells(model.label_names)
    rows = (
        [names[row], cells.of(data.Y[row]), *map(rounded, scores.tolist())]
        for row, scores in zip(held_out.rows, held_out.scores, strict=True)
    )
    write_table(table, [heading, "tags", *(f"score_{label}" for label in model.label_names)], rows)
