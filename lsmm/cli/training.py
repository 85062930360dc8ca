"""From flags to a preparation and classifiers, in the same way for `evaluate` and `fit`."""

from argparse import Namespace
from ast import literal_eval
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from lsmm.cli.messages import verbosity
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import notice
from lsmm.errors import InputError
from lsmm.hubness.centering import UnitCentering
from lsmm.preparation.features import FeaturePreparation
from lsmm.registry import ENTRIES, build_method, find_method, suggestion
from lsmm.storage.named_model import MOST_UNPACKED_ENTRIES

_DOMINANT_SHARE = 0.9
_WORDS = {"true": True, "false": False, "none": None}


def method_name(given: str) -> str:
    """The registry's spelling of a name in any letter case."""
    names = {name.lower(): name for entry in ENTRIES.values() for name in entry.methods()}
    name = names.get(given.lower(), given)
    find_method(name)
    return name


def title(method: str) -> str:
    remark = find_method(method)[0].remark
    return f"{method} ({remark})" if remark else method


def build_classifiers(methods: list[str], arguments: Namespace) -> dict[str, Any]:
    """Each method's unfitted classifier. A setting goes to every one of them that has it."""
    settings, known = dict(map(_setting, arguments.settings)), set()
    classifiers = {method: build_method(method, {}, arguments.seed) for method in methods}
    for method, classifier in classifiers.items():
        # What an entry fixes is what its name means.
        fixed = {"metric", *find_method(method)[0].fixed}
        for path in classifier.get_params():
            name = path.removeprefix("metric__")
            if name == "verbose" and type(classifier).__module__.startswith("lsmm."):
                classifier.set_params(**{path: verbosity() and classifier.get_params()[path]})
            if name not in fixed:
                known.add(name)
                if name in settings:
                    classifier.set_params(**{path: settings[name]})
    for name in settings:
        if name not in known:
            raise InputError(
                f"--set {name}: not a setting of {' or '.join(methods)}. {suggestion(name, sorted(known))}"
            )
    return classifiers


def takes_raw_features(method: str) -> bool:
    return find_method(method)[0].raw_features


def build_preparation(arguments: Namespace, data: Dataset, raw: bool = False) -> FeaturePreparation:
    """With `raw`, for a method that scales features itself, "auto" reduces only sparse data too large to unpack."""
    if not raw and not arguments.standardize:
        _notice_dominant_feature(data)
    preparation = FeaturePreparation(arguments.reduce, standardize=arguments.standardize, random_state=arguments.seed)
    if arguments.max_components is not None:
        if arguments.reduce in ("none", "pca"):
            raise InputError(f"--max-components has no effect with --reduce {arguments.reduce}. Use --reduce svd.")
        return preparation.set_params(max_components=arguments.max_components)
    fits_unpacked = isinstance(data.X, np.ndarray) or len(data) * data.X.shape[1] <= MOST_UNPACKED_ENTRIES
    if raw and arguments.reduce == "auto" and fits_unpacked:
        return preparation.set_params(reduce="none")
    return preparation


def reduction_summary(preparation: FeaturePreparation) -> str:
    return (
        f"{preparation.reduction_.upper()} reduces {preparation.n_features_in_:,} features to "
        f"{preparation.n_features_out_:,}, with {preparation.variance_kept_:.1%} of the variance"
    )


def with_centering(classifier: Any, arguments: Namespace) -> Any:
    if not arguments.center:
        return classifier
    return Pipeline([("center", UnitCentering("rms")), ("classify", classifier)])


@contextmanager
def blaming_settings(method: str, arguments: Namespace) -> Iterator[None]:
    """Other libraries refuse a bad --set with errors of their own."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if isinstance(error, InputError) or not arguments.settings:
            raise
        raise InputError(f"{method} failed with --set {', '.join(arguments.settings)}: {error}") from error


def _notice_dominant_feature(data: Dataset) -> None:
    if not isinstance(data.X, np.ndarray) or data.X.shape[1] < 2:
        return
    variances = np.ma.masked_invalid(data.X).var(axis=0).filled(0)
    if variances.max() > _DOMINANT_SHARE * variances.sum():
        notice(
            f"{data.feature_names[variances.argmax()]!r} holds {variances.max() / variances.sum():.0%} of the "
            "variance, so it all but decides which rows are near. Add --standardize if the units differ."
        )


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise InputError(f"--set {text!r} is not NAME=VALUE. Write it as in --set n_neighbors=15.")
    with suppress(ValueError, SyntaxError):
        return name, literal_eval(value)
    return name, _WORDS.get(value.lower(), value)
