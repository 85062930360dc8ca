"""`lsmm fit`: train on all rows, save the model, and tell what to expect of it."""

from argparse import Namespace
from pathlib import Path

from lsmm.cli import training
from lsmm.cli.failures import writing
from lsmm.cli.inputs import row_names, training_rows
from lsmm.cli.messages import tell
from lsmm.cli.outputs import STANDARD_OUTPUT, aligned, figure, output_path, rounded, show, table_path, write_table
from lsmm.cli.tags import TagCells
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted, notice
from lsmm.errors import InputError
from lsmm.evaluation.thresholds import OutOfReachError, Rule, parse_rule, rates
from lsmm.model.fitting import fit_recipe, with_held_out, with_rule
from lsmm.model.named_model import NamedModel, held_out_and_labels, is_auto, rule_thresholds
from lsmm.storage.model_file import check_savable, is_model_file, save_model

_SHOWN_RULES = ("hamming_loss", "micro_f1", "macro_f1", "precision=0.8", "precision=0.9", "recall=0.9")


def run(arguments: Namespace) -> None:
    target, table = _model_path(arguments), table_path(arguments, "held_out")
    rule = None if arguments.threshold is None else parse_rule(arguments.threshold)
    recipe = training.recipe(arguments.method, arguments)
    try:
        check_savable(recipe.centered_classifier())
    except InputError:
        raise InputError(f"{recipe.method} can be evaluated, but not saved. Choose another --method.") from None

    data = training_rows(arguments)
    with training.fitting(recipe.method, arguments):
        model = fit_recipe(recipe, data)
        if model.preparation is not None and model.preparation.reduction_ != "none":
            tell(training.reduction_summary(model.preparation))
        model = with_held_out(model, recipe, data, arguments.folds, rule, all_rows=arguments.held_out is not None)
    unmet = None
    try:
        model = model if rule is None else with_rule(model, rule)
    except OutOfReachError as error:  # the fit may have taken long, so it is kept
        unmet = InputError(f"{error} The model was saved without that rule, and `lsmm predict` can be given another.")
    with writing(target):
        save_model(model, target)
    sizes = f"{counted(len(data), 'row')} and {counted(data.Y.shape[1], 'label')}"
    tell(f"saved {arguments.output}: {recipe.title} on {sizes}")
    with training.fitting(recipe.method, arguments):
        if arguments.held_out != STANDARD_OUTPUT:
            _show_expectations(model, data, rule)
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


def _show_expectations(model: NamedModel, data: Dataset, chosen: Rule | None) -> None:
    if not model.cross_validation:
        if not is_auto(model):
            show("To estimate the precision and recall under each --threshold, fit with --folds 5.")
            return
        if data.groups is not None:
            notice(
                "AutoLSMM's own held-out scores ignore the groups, so they may be too optimistic. "
                "Use `folds=5` to keep each group in one fold."
            )
    scores, Y = held_out_and_labels(model)
    rows = [["--threshold", "Precision", "Recall", "Micro-F1", "Macro-F1", "Untagged rows"]]
    for name in dict.fromkeys([*_SHOWN_RULES, *([str(chosen)] if chosen else [])]):
        try:
            *shares, untagged = rates(scores > rule_thresholds(model, parse_rule(name)), Y)
            rows.append([name, *map(figure, shares), figure(untagged, ".1%")])
        except OutOfReachError:
            rows.append([name, "out of reach", "", "", "", ""])
    show(f"What to expect on new rows, estimated from the held-out scores of {len(Y):,} training rows:", "")
    show(*aligned(rows, right=range(1, 6)))


def _write_held_out(table: Path | None, model: NamedModel, data: Dataset) -> None:
    held_out, (heading, names) = model.held_out_scores(all_rows=True), row_names(data)
    cells = TagCells(model.label_names)
    rows = (
        [names[row], cells.of(data.Y[row]), *map(rounded, scores.tolist())]
        for row, scores in zip(held_out.rows, held_out.scores, strict=True)
    )
    write_table(table, [heading, "tags", *(f"score_{label}" for label in model.label_names)], rows)
