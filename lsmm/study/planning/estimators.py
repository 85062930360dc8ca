"""Trying out a study's estimators, to refuse now what would otherwise fail only once their jobs ran."""

import inspect
from collections.abc import Mapping

from lsmm._support.entries import Entry, build, neighbor_classifier, resolve
from lsmm.errors import InputError
from lsmm.registry import suggestion
from lsmm.study.planning.plan import Fit
from lsmm.study.records import Point, SweepSpec
from lsmm.study.sweeps import target_of


def _parameters(entry: Entry) -> Mapping[str, inspect.Parameter]:
    try:
        factory = resolve(str(entry.estimator))
    except Exception as error:  # a user's module can raise anything
        raise InputError(
            f"{entry.name}: {entry.estimator!r} cannot be imported ({type(error).__name__}: {error}). "
            "Write module.Class, with the module installed or in the working folder."
        ) from None
    if not callable(factory):
        raise InputError(f"{entry.name}: {entry.estimator} is not a class. Write module.Class.")
    return inspect.signature(factory).parameters


def _check_values(estimator: object) -> None:
    """By lsmm's own check or scikit-learn's, where the estimator has one. Otherwise its fit is the check."""
    getattr(estimator, "_check_settings", lambda: None)()
    if hasattr(estimator, "_parameter_constraints"):
        getattr(estimator, "_validate_params", lambda: None)()


def check_estimator(entry: Entry, points: list[Point]) -> None:
    from lsmm.evaluation.scoring import gives_scores

    parameters = _parameters(entry)
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        for name in points[0]:
            if name.split("__")[0] not in parameters:
                raise InputError(f"{entry.name} has no setting {name!r}. {suggestion(name, parameters)}")
    for point in points:
        try:
            estimator = build(entry, point, seed=0)
            _check_values(estimator)
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{entry.name} cannot be built with the settings {point}: {error}") from None
        if entry.kind == "classifier" and not gives_scores(estimator):
            raise InputError(
                f"{entry.name} gives no scores, and four of the six metrics rank by them. "
                f"Give {entry.estimator} a predict_proba or a decision_function."
            )
        if entry.kind == "learner" and not any(hasattr(estimator, way) for way in ("transform", "spaces")):
            raise InputError(f"{entry.name} is listed as a learner, but {entry.estimator} has no transform. Add one.")


def check_sweep(fit: Fit, sweep: SweepSpec) -> None:
    estimator = build(fit.entry, fit.points[0], seed=0)
    parameters = {} if estimator is None else estimator.get_params()
    parameter, of_vote = target_of(sweep, parameters)
    if not of_vote:
        check_estimator(fit.entry, [{**fit.points[0], parameter: value} for value in sweep["values"]])
        return
    vote = neighbor_classifier(sweep["classifier"], None, fit.neighbors)
    of_its_own = [name for name in vote.get_params() if name not in ("metric", "n_jobs")]
    if parameter not in of_its_own:
        raise InputError(
            f"`sensitivity`: neither {fit.entry.name} nor {sweep['classifier']} has the setting {parameter!r}. "
            f"{suggestion(parameter, ['neighbors', *parameters, *of_its_own])}"
        )
    for value in sweep["values"]:
        try:
            _check_values(vote.set_params(**{parameter: value}))
        except (TypeError, ValueError) as error:
            raise InputError(f"`sensitivity` of {sweep['classifier']}: {error}") from None
