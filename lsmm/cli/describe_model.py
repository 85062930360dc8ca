"""`lsmm describe MODEL`: what a saved model is, what to expect of it, and how to fit it again."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lsmm.cli.expectations import expectation_lines
from lsmm.cli.inputs import saved_model
from lsmm.cli.messages import flag
from lsmm.cli.outputs import aligned, reduction_summary, rule_flags, show
from lsmm.datasets.layout import Layout
from lsmm.datasets.messages import listed
from lsmm.model.named_model import NamedModel
from lsmm.model.origin import FROM_PROGRAM, Origin, without_place
from lsmm.model.pipelines import own_rule
from lsmm.storage.model_file import written_by

_MOST_LISTED = 30
_SIDE_FILES = {"label_file": "labels", "corrections": "corrections", "validation": "validation"}


def describe_model(file: str) -> None:
    model = saved_model(file)
    show(*aligned(list(_facts(model, file))), "")
    show(*expectation_lines(model, all_labels=True))
    if model.origin is not None:
        command = _command(model, model.origin, without_place(file))
        show("", "To fit it again:", f"  {shlex.join(command)}")
        if FROM_PROGRAM in command:
            show(f"{FROM_PROGRAM} stands for what a program passed. Save that as a file, and name it there.")


def column_lines(layout: Layout, limit: int) -> list[tuple[str, str]]:
    columns = defaultdict(list)
    for column in layout["columns"]:
        columns[column["kind"]].append(column["name"])
    return [(f"  {kind} columns", f"{len(names):,}: {listed(names, limit)}") for kind, names in columns.items()]


def _facts(model: NamedModel, file: str) -> Iterator[tuple[str, str]]:
    yield "Method", model.method
    if (origin := model.origin) is None:
        yield "Fitted", f"by lsmm {written_by(file)}, with no record of the time, the files and the command"
    else:
        yield "Fitted", f"{origin.fitted_at.replace('T', ' ').replace('+00:00', ' UTC')}, by lsmm {origin.version}"
        yield "Files", listed((Path(name).name for name in origin.files), _MOST_LISTED) or "none: a program's rows"
        for option, title in _SIDE_FILES.items():
            if given := origin.options.get(option):
                files = [given] if isinstance(given, str) else given
                yield f"  {title}", listed((Path(name).name for name in files), _MOST_LISTED)
    if model.training.numbers is not None:
        yield "Training rows", f"{len(model.training.numbers):,}"
    if "id" in model.layout:
        yield "Identifier", repr(model.layout["id"])
    yield "Features", f"{len(model.feature_names):,}"
    yield from column_lines(model.layout, _MOST_LISTED)
    if model.preparation is not None and model.preparation.reduction_ != "none":
        yield "Reduction", reduction_summary(model.preparation)
    yield "Labels", f"{len(model.label_names):,}: {listed(model.shown_labels, len(model.label_names))}"
    own = own_rule(model.classifier)
    yield "Rules", shlex.join(rule_flags(model.rule.rules)) or "the method's own" + (f", {own}" if own else "")
    if (encoder := model.encoder) is None:
        yield "Encoder", "none"
    else:
        name = f"{encoder.name}@{encoder.revision}" if encoder.revision else f"the folder {Path(encoder.name).name}"
        yield "Encoder", name + (f", with the prompt {encoder.text_prompt!r}" if encoder.text_prompt else "")


def _command(model: NamedModel, origin: Origin, output: str) -> list[str]:
    words = ["lsmm", "fit", *(f"./{file}" if file.startswith("-") else file for file in origin.files or [FROM_PROGRAM])]
    for name, value in origin.options.items():
        words += _flags(name, value)
    return [*words, *([] if model.rule.is_default else rule_flags(model.rule.rules)), "-o", output]


def _flags(name: str, value: object) -> Iterator[str]:
    if isinstance(value, bool):
        yield flag(name if value else f"no_{name}")
        return
    values = value if isinstance(value, list) else [value]
    if name == "settings" and isinstance(value, dict):
        name, values = "set", [f"{setting}={each}" for setting, each in value.items()]
    elif name == "label_values" and isinstance(value, dict):
        values = [",".join(f"{cell}={meaning}" for cell, meaning in value.items())]
    elif name == "skip_rows":
        values = [",".join(map(str, values))]
    elif name in ("label_names", "label_descriptions") and not isinstance(value, str):
        values = [FROM_PROGRAM]
    for text in map(str, values):
        yield from [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
