"""From a command's arguments to its data, its model and its recipes."""

import re
import sys
from argparse import Namespace
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from lsmm.cli.messages import FITTING, LOADING, READING, step
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import load_dataset, load_labelled_rows
from lsmm.datasets.messages import notice
from lsmm.datasets.options import LABELLED_ROW_OPTIONS, NEW_ROW_OPTIONS, READER_OPTIONS
from lsmm.errors import InputError
from lsmm.evaluation.metrics import FoundMetric, check_metric
from lsmm.evaluation.rules import parse_rule
from lsmm.model.decisions import Decider
from lsmm.model.named_model import NamedModel, unnamed_model
from lsmm.model.recipe import Recipe, check_settings, method_name
from lsmm.storage.model_file import is_model_file, load_model

_WORDS = {"true": True, "false": False, "none": None}


def training_rows(arguments: Namespace) -> Dataset:
    _refuse_models([*arguments.files, *(getattr(arguments, "validation", None) or [])], "Give a data file.")
    with step(READING):
        return load_dataset(arguments.files, **{name: getattr(arguments, name) for name in READER_OPTIONS})


def label_thresholds(arguments: Namespace) -> dict[str, str] | None:
    """A label's name may hold an equals sign, as a rule may."""
    if not getattr(arguments, "label_thresholds", None):
        return None
    rules: dict[str, str] = {}
    for text in arguments.label_thresholds:
        found = re.fullmatch(r"(?is)(.+?)=((?:\s*(?:precision|recall)\s*=)?[^=]+)", text)
        if not found:
            raise InputError(f"--label-threshold {text!r} is not NAME=RULE. Write it as in refund=precision=0.9.")
        if found[1].strip() in rules:
            raise InputError(f"--label-threshold names {found[1].strip()!r} twice. Give it one rule.")
        rules[found[1].strip()] = str(parse_rule(found[2], option="label_thresholds"))
    return rules


def check_rules(arguments: Namespace) -> None:
    """Refuse a misspelt rule before the model is loaded."""
    if arguments.threshold is not None:
        parse_rule(arguments.threshold)
    label_thresholds(arguments)


def chosen_decider(model: NamedModel, arguments: Namespace) -> Decider:
    decider = model.decider(arguments.threshold, label_thresholds(arguments), arguments.top, arguments.at_least_one)
    if model.threshold and not decider.rules.all():
        notice(
            f"`top` alone gives each row its best labels, however low their scores. To keep the model's default rule "
            f"too, add `threshold={model.threshold}`."
        )
    return decider


def saved_model(file: str) -> NamedModel:
    with step(LOADING):
        loaded = load_model(file)
    if not hasattr(loaded, "predict"):
        raise InputError(f"{file} holds a {type(loaded).__name__} that cannot predict. Save a classifier.")
    return loaded if isinstance(loaded, NamedModel) else unnamed_model(loaded)


def model_and_new_rows(arguments: Namespace, labelled: bool = False) -> tuple[NamedModel, Dataset]:
    """`labelled` rows have the model's labels first, and then those that it has never seen."""
    _refuse_models(arguments.files, f"Give the model first: lsmm {arguments.command} MODEL FILE.")
    model = saved_model(arguments.model)
    if arguments.encoder is not None:
        if model.encoder is None:
            raise InputError(f"{arguments.model} was fitted without an encoder. Leave out --encoder, or fit it again.")
        model.encoder = model.encoder.moved_to(arguments.encoder)
    options = {name: getattr(arguments, name) for name in (LABELLED_ROW_OPTIONS if labelled else NEW_ROW_OPTIONS)}
    try:
        with step(READING):
            if labelled:
                return model, load_labelled_rows(arguments.files, model.layout, model.label_names, **options)
            return model, model.reader.read(arguments.files, getattr(arguments, "keep", ()), **options)
    except InputError as error:
        if model.preparation is not None or hasattr(model.classifier, "feature_names_in_"):
            raise
        raise InputError(
            f"{error} {arguments.model} was fitted in Python on an array, so its columns are x1, x2 and so on. "
            "To use column names, fit on a DataFrame or with `lsmm fit`."
        ) from None


def chosen_metrics(arguments: Namespace, default: Iterable[str]) -> list[FoundMetric]:
    """A user's own function is tried now, so that it does not fail after the fits."""
    names = split_names(arguments.metrics or default)
    if any("." in name for name in names):
        sys.path.append(str(Path.cwd()))
    return list(map(check_metric, names))


def split_names(entries: Iterable[str], whole: Iterable[str] = ()) -> list[str]:
    """Repeated flags and lists with commas as one list. A name in `whole` keeps its commas."""
    known = set(whole)
    names = (name for entry in entries for name in ([entry] if entry in known else entry.split(",")))
    return list(dict.fromkeys(name.strip() for name in names))


def names_a_model(file: str) -> bool:
    path = Path(file).expanduser()
    return path.is_file() and is_model_file(path)


def _refuse_models(files: list[str], way_out: str) -> None:
    for file in filter(names_a_model, files):
        raise InputError(f"{file} is a model, not data. {way_out}")


def recipes(methods: Iterable[str], arguments: Namespace) -> list[Recipe]:
    """One for each method. A setting goes to every one of them that has it."""
    settings = dict(map(_setting, arguments.settings))
    recipe = partial(
        Recipe,
        settings=settings,
        standardize="auto" if arguments.standardize is None else arguments.standardize,
        reduce=arguments.reduce,
        max_components=arguments.max_components,
        center=arguments.center,
        seed=arguments.seed,
        threshold=getattr(arguments, "threshold", None),
        label_thresholds=label_thresholds(arguments),
        folds=getattr(arguments, "held_out_folds", None),
    )
    found = list(map(recipe, dict.fromkeys(map(method_name, methods))))
    check_settings(found)
    return found


@contextmanager
def fitting(recipes: list[Recipe], arguments: Namespace) -> Iterator[None]:
    """Other libraries refuse a bad --set with errors of their own."""
    try:
        with step(FITTING):
            yield
    except (ValueError, TypeError) as error:
        if isinstance(error, InputError) or not arguments.settings:
            raise
        methods = " or ".join(recipe.method for recipe in recipes)
        raise InputError(f"{methods} failed with --set {', '.join(arguments.settings)}: {error}") from error


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise InputError(f"--set {text!r} is not NAME=VALUE. Write it as in --set n_neighbors=15.")
    with suppress(ValueError, SyntaxError):
        return name, literal_eval(value)
    return name, _WORDS.get(value.lower(), value)
