"""`lsmm fit`: train on all rows, save the model, and tell what to expect of it."""

import shlex
from argparse import Namespace
from pathlib import Path

from lsmm._support.files import Access
from lsmm.cli.expectations import expectation_lines
from lsmm.cli.inputs import fitting, recipes, training_rows
from lsmm.cli.messages import tell, writing
from lsmm.cli.outputs import (
    STANDARD_OUTPUT,
    input_access,
    output_path,
    reduction_summary,
    rounded,
    rule_flags,
    show,
    table_path,
    write_table,
)
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted
from lsmm.errors import InputError
from lsmm.model.fitting import UnmetTargetError, fit
from lsmm.model.named_model import NamedModel
from lsmm.model.tagging import TagCells, row_names
from lsmm.model.training_set import training_set
from lsmm.storage.model_file import check_savable, is_model_file, save_model


def run(arguments: Namespace) -> None:
    target, table = _model_path(arguments), table_path(arguments, "held_out")
    [recipe] = recipes([arguments.method], arguments)
    chosen = recipe.chosen_rule()
    if arguments.validation and arguments.held_out:
        raise InputError("With --validation, no training row is held out. Leave out --held-out.")
    try:
        check_savable(recipe.centered_classifier())
    except InputError:
        raise InputError(f"{recipe.method} can be evaluated, but not saved. Choose another --method.") from None

    data = training_rows(arguments)
    unmet = None
    with fitting([recipe], arguments):
        training = training_set(data, [recipe], arguments.encoder, arguments.encoder_prompt, arguments.validation)
        try:
            model = fit(recipe, training, all_rows=arguments.held_out is not None)
        except UnmetTargetError as refusal:
            model = refusal.model
            unmet = str(refusal)
    if model.preparation is not None and model.preparation.reduction_ != "none":
        tell(reduction_summary(model.preparation))

    # A fit that misses its target may have taken long, so it is kept, but never in the place of another model.
    is_saved = not (unmet and target.exists())
    if is_saved:
        with writing(target):
            save_model(model, target)
        sizes = f"{counted(len(training.data), 'row')} and {counted(data.Y.shape[1], 'label')}"
        flags = rule_flags(model.rule.rules)
        tell(f"saved {arguments.output}: {recipe.title} on {sizes}{', with ' if flags else ''}{shlex.join(flags)}")
    with fitting([recipe], arguments):
        if arguments.held_out != STANDARD_OUTPUT:
            show(*expectation_lines(model, chosen and str(chosen), is_saved=is_saved))
        if arguments.held_out is not None and is_saved:
            _write_held_out(table, model, training.data, input_access(arguments))
    if unmet and is_saved:
        raise InputError(f"{unmet} The model was saved without that rule, and `lsmm predict` can be given another.")
    if unmet:
        raise InputError(f"{unmet} {arguments.output} was left as it was.")


def _model_path(arguments: Namespace) -> Path:
    if arguments.output == STANDARD_OUTPUT:
        raise InputError("A model cannot be written to standard output. Name a file, as in -o model.lsmm.")
    target = output_path(arguments)
    if target.exists() and target.stat().st_size and not is_model_file(target):
        raise InputError(f"-o {arguments.output} would overwrite a file that is not a model. Choose another name.")
    return target


def _write_held_out(table: Path | None, model: NamedModel, data: Dataset, access: Access) -> None:
    held_out, (heading, names) = model.held_out_scores(all_rows=True), row_names(data)
    cells = TagCells(model.label_names)
    rows = (
        [names[row], cells.of(data.Y[row]), *map(rounded, scores.tolist())]
        for row, scores in zip(held_out.rows, held_out.scores, strict=True)
    )
    write_table(table, [heading, "tags", *(f"score_{label}" for label in model.label_names)], rows, access)
