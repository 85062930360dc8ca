"""Refusing now what would otherwise fail only once a study's jobs ran. These checks touch files or import code."""

import inspect
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from lsmm._support.entries import Entry, build, neighbor_classifier, resolve
from lsmm._support.suggestions import suggestion
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import BUILT_IN, MEAN_RANK, built_in_metric
from lsmm.registry import ENTRIES
from lsmm.study.planning.config import PROTOCOL_KEYS
from lsmm.study.planning.methods import grid_points
from lsmm.study.planning.plan import RESULTS, Data, Fit, StudyPlan
from lsmm.study.planning.stored import StoredStudy
from lsmm.study.records import TRAINING_ROWS, WHOLE_GRID, Point, SweepSpec, target_of

_NAMES_PER_MESSAGE = 3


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


def _check_estimator(entry: Entry, points: list[Point]) -> None:
    from lsmm.evaluation.fold import gives_scores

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


def _check_subsets(fit: Fit, sweep: SweepSpec) -> None:
    if wrong := [size for size in sweep["values"] if type(size) is not int or size < 2]:
        raise InputError(f"`sensitivity`: {TRAINING_ROWS} takes whole numbers of rows from 2, not {wrong[0]!r}.")
    if fit.preparation["all_rows"]:
        raise InputError(f"{TRAINING_ROWS} fits PCA on those rows alone, but `pca_rows` is all. Remove one.")


def _check_sweep(fit: Fit, sweep: SweepSpec) -> None:
    estimator = build(fit.entry, fit.points[0], seed=0)
    parameters = {} if estimator is None else estimator.get_params()
    parameter, of_vote = target_of(sweep, parameters)
    if not of_vote:
        _check_estimator(fit.entry, [{**fit.points[0], parameter: value} for value in sweep["values"]])
        return
    vote = neighbor_classifier(sweep["classifier"], None, fit.neighbors)
    of_its_own = [name for name in vote.get_params() if name not in ("metric", "n_jobs")]
    if parameter not in of_its_own:
        raise InputError(
            f"`sensitivity`: neither {fit.entry.name} nor {sweep['classifier']} has the setting {parameter!r}. "
            f"{suggestion(parameter, ['neighbors', TRAINING_ROWS, *parameters, *of_its_own])}"
        )
    for value in sweep["values"]:
        try:
            _check_values(vote.set_params(**{parameter: value}))
        except (TypeError, ValueError) as error:
            raise InputError(f"`sensitivity` of {sweep['classifier']}: {error}") from None


def _check_protocol(study: StudyPlan) -> None:
    config = study.config
    if config["split"] == "given":
        if config["repeats"] > 1:
            raise InputError("A given split has one set of test rows, so it cannot be repeated. Remove `repeats`.")
        if without := [data.name for data in study.data if "test" not in data.source]:
            raise InputError(f"`split` is given, but {without[0]} has no `test` file. Name one, or use another split.")
    if config["threshold"] != "":
        from lsmm.evaluation.rules import parse_rule

        parse_rule(config["threshold"])
    if config["nested"] and config["pca_rows"] == "all":
        raise InputError("`nested` keeps test rows out of every choice, but `pca_rows: all` lets them in. Remove one.")


def _key_of(data: Data, file: str) -> str:
    """The key of the data set's item that names the file."""
    for key in ("test", "label_file", "test_label_file", "label_names", "label_descriptions", "corrections"):
        named = data.item.get(key)
        if any(str(Path(str(each)).expanduser()) == file for each in (named if isinstance(named, list) else [named])):
            return key
    return "path"


def _check_files(study: StudyPlan, files_must_exist: bool) -> None:
    for data in filter(study.reads, study.data):
        training = {Path(file).resolve() for file in data.source.get("files", [])}
        if both := [file for file in data.source.get("test", []) if Path(file).resolve() in training]:
            raise InputError(f"{data.name}: {both[0]} is in both `path` and `test`. Test on rows of their own.")
        if ("test" in data.source and "label_file" in data.item) != ("test_label_file" in data.item):
            raise InputError(
                f"{data.name}: under `split: given`, a `label_file` needs a `test_label_file` for the rows of `test`. "
                "In any other case, keep all labels in `label_file`."
            )
        for file in data.own_files if files_must_exist else []:
            if not Path(file).is_file():
                raise InputError(
                    f"{data.name}: there is no file {Path(file).absolute()}. Mend its `{_key_of(data, file)}`."
                )


def _check_method_names(study: StudyPlan) -> None:
    config, control = study.config, study.config["control"]
    swept = [item["method"] for item in config["sensitivity"] if isinstance(item, dict)]
    for key, names in (("show", config["show"]), ("control", [control] if control else []), ("sensitivity", swept)):
        for name in names:
            if not study.methods_called(name):
                raise InputError(
                    f"`{key}` names {name!r}, which is not in the study. {suggestion(name, study.methods)}"
                )
    if len(methods := study.methods_called(control)) > 1:
        raise InputError(f"`control` is one method, but {control} stands for {' and '.join(methods)}. Choose one.")


def _check_metrics(study: StudyPlan) -> None:
    criterion, usual = study.config["select_by"], (MEAN_RANK, *BUILT_IN)
    if "." not in criterion and criterion != MEAN_RANK and not built_in_metric(criterion):
        raise InputError(f"`select_by` names {criterion!r}, which is no metric. {suggestion(criterion, usual)}")
    if names := study.unusual_metrics + ([] if criterion in usual else [criterion]):
        from lsmm.evaluation.metrics import check_metric

        for name in names:
            check_metric(name)


def _check_stored(study: StudyPlan, stored: StoredStudy) -> None:
    if Path(stored.folder).resolve() == Path(RESULTS, study.name).resolve():
        raise InputError(f"The study {study.name!r} cannot extend itself. Give it another name with `study`.")
    for key in PROTOCOL_KEYS:
        if (ours := study.config.get(key)) != (theirs := stored.config.get(key)):
            raise InputError(f"{key} is {ours!r}, but {stored.folder} was run with {theirs!r}. Remove {key}.")


def _check_stored_metrics(study: StudyPlan, stored: StoredStudy) -> None:
    shown = set(study.shown)
    for data in study.data:
        from_tables = [method for method in data.kept if method in shown and method not in data.remeasured]
        for metric in study.config["metrics"]:
            if lacking := [method for method in from_tables if metric not in stored.metrics[data.name, method]]:
                more = len(lacking) - _NAMES_PER_MESSAGE
                names = ", ".join(lacking[:_NAMES_PER_MESSAGE]) + (f" and {more} more" if more > 0 else "")
                raise InputError(
                    f"{stored.folder} has neither {metric} nor the predictions to compute it from, for {names} on "
                    f"{data.name}. Remove the metric, leave those methods out with `show`, or list them under "
                    "`methods` to fit them anew."
                )


def _takes_unknown_labels(entry: Entry) -> bool:
    return entry.kind == "classifier" and getattr(resolve(str(entry.estimator)), "takes_unknown_labels", False)


def _check_fit(study: StudyPlan, fit: Fit) -> None:
    if fit.entry.estimator == "":
        raise InputError(
            f"{study.config['extends']} does not say what {fit.entry.name} is, so it cannot be fitted on "
            f"{fit.data.name}. Define it under `methods`, or leave it out with `show`."
        )
    if len(fit.points) > 1 and not study.config["holdout"]:
        raise InputError(f"{fit.entry.name} has a grid to search, but holdout is 0. Raise it, or fix the `settings`.")
    # Trying out an estimator takes its imports, which the points of a built-in grid can do without.
    known_to_work = grid_points(fit.entry) if fit.entry.name in ENTRIES else []
    if not set(map(repr, fit.points)) <= set(map(repr, known_to_work)):
        _check_estimator(fit.entry, fit.points)
    if fit.data.item.get("empty_labels") == "unknown" and not _takes_unknown_labels(fit.entry):
        raise InputError(
            f"{fit.data.name} has `empty_labels: unknown`, but {next(iter(fit.methods), fit.entry.name)} needs every "
            "label of every row. List only AutoLSMM under `methods`, or set `empty_labels` to absent or untagged."
        )
    for (_, setting), count in Counter((sweep["classifier"], sweep["setting"]) for sweep in fit.sweeps).items():
        if count > 1:
            raise InputError(f"`sensitivity` sweeps {setting} of {fit.entry.name} twice. Join the values in one list.")
    for sweep in fit.sweeps:
        if sweep["setting"] == TRAINING_ROWS:
            _check_subsets(fit, sweep)
        elif sweep["setting"] != WHOLE_GRID:
            _check_sweep(fit, sweep)


def check_study(study: StudyPlan, files_must_exist: bool = True) -> None:
    """Data files need not exist yet where a parent workflow may make them."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # for a user's own estimators and metrics
    if study.stored:
        _check_stored(study, study.stored)
    _check_protocol(study)
    _check_files(study, files_must_exist)
    _check_method_names(study)
    _check_metrics(study)
    if study.stored:
        _check_stored_metrics(study, study.stored)
    for fit in study.fits:
        _check_fit(study, fit)
