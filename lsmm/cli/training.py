"""From flags to recipes, in the same way for `evaluate`, `fit` and `audit`."""

from argparse import Namespace
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from lsmm.cli.failures import FITTING, step
from lsmm.errors import InputError
from lsmm.model.recipe import Recipe, check_settings, method_name
from lsmm.preparation.features import FeaturePreparation

_WORDS = {"true": True, "false": False, "none": None}


def recipes(methods: Iterable[str], arguments: Namespace) -> list[Recipe]:
    """One for each method. A setting goes to every one of them that has it."""
    settings = dict(map(_setting, arguments.settings))
    preparation = arguments.standardize, arguments.reduce, arguments.max_components, arguments.center
    found = [Recipe(name, settings, *preparation, arguments.seed) for name in dict.fromkeys(map(method_name, methods))]
    check_settings(found)
    return found


def recipe(method: str, arguments: Namespace) -> Recipe:
    return recipes([method], arguments)[0]


def reduction_summary(preparation: FeaturePreparation) -> str:
    return (
        f"{preparation.reduction_.upper()} reduces {preparation.n_features_in_:,} features to "
        f"{preparation.n_features_out_:,}, with {preparation.variance_kept_:.1%} of the variance"
    )


@contextmanager
def fitting(method: str, arguments: Namespace) -> Iterator[None]:
    """Other libraries refuse a bad --set with errors of their own."""
    try:
        with step(FITTING):
            yield
    except (ValueError, TypeError) as error:
        if isinstance(error, InputError) or not arguments.settings:
            raise
        raise InputError(f"{method} failed with --set {', '.join(arguments.settings)}: {error}") from error


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise InputError(f"--set {text!r} is not NAME=VALUE. Write it as in --set n_neighbors=15.")
    with suppress(ValueError, SyntaxError):
        return name, literal_eval(value)
    return name, _WORDS.get(value.lower(), value)
