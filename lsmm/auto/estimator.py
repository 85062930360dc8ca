"""AutoLSMM: raw features in, calibrated probabilities out, and nothing to tune."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Floats, Indices, Labels, Matrix, MatrixLike, Seed
from lsmm._support.progress import progress_bar
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks, serial_blas, task_map, thread_count
from lsmm._support.validation import check_choice, check_features, check_integer, check_number
from lsmm.auto.calibration import Calibration
from lsmm.auto.fitting import N_STAGES, Training, fit_parts
from lsmm.auto.folds import N_FOLDS, rows_to_score
from lsmm.auto.influence import Explainer, Influence
from lsmm.auto.room import require_room
from lsmm.auto.selection import Choice, choose
from lsmm.auto.vote import Vote
from lsmm.auto.voters import Panel, Voters
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.classifiers.explanation import chosen_labels
from lsmm.errors import InputError
from lsmm.evaluation.groups import group_numbers, join_copies
from lsmm.evaluation.held_out import HeldOut
from lsmm.evaluation.rules import OutOfReachError, Rule, parse_rule
from lsmm.evaluation.thresholds import Evidence, find_thresholds
from lsmm.evaluation.unknown_cells import refuse_only_ticked
from lsmm.preparation.rows import Rows, query_blocks
from lsmm.preparation.scaling import Scaling, fit_scaling, scaled_rows, working_form

_Result = TypeVar("_Result")


class _Workspace:
    """What using a fitted model works out. It is kept beside the model, which therefore never changes after its fit."""

    def __init__(self, model: "AutoLSMM") -> None:
        self.panel = Panel(model._voters_, model.Y_train_)
        # Copies, since these records cache what they derive.
        self.scaling = replace(model._scaling_)
        self.calibration = replace(model._calibration_)


_WORKSPACES: WeakKeyDictionary["AutoLSMM", _Workspace] = WeakKeyDictionary()
_FOUND_THRESHOLDS: WeakKeyDictionary["AutoLSMM", dict[str, Matrix]] = WeakKeyDictionary()
_LOCK = threading.Lock()


class AutoLSMM(MultiLabelClassifier):
    """A multi-label classifier that chooses its own settings from the training rows.

    It scales and centres the features, and stacks three base models: kernel ridge regression, a weighted vote of
    the nearest neighbours, and a logistic regression per label. The neighbours vote under a learned metric if that
    helps on held-out training rows. The base models' held-out scores are calibrated into probabilities. This is the
    project's own method, not the LSMM paper's.

    Parameters
    ----------
    threshold : str or float
        The rule by which `predict` decides, which can be changed after the fit. "hamming_loss" is a threshold of
        0.5, and a number is used as the threshold itself. "macro_f1" chooses one threshold per label. "micro_f1",
        "precision=0.8" and "recall=0.9" choose one threshold for all labels, from the held-out scores.
    n_jobs : int, optional
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.
    verbose : True, False or "auto"
        Whether to show a progress bar. "auto" shows it when a fit takes long.
    random_state : int, RandomState or None
        Seeds the assignment of rows to folds.

    Attributes
    ----------
    settings_ : dict
        The settings that the fit chose: scaling, unit_length, sharpness, ridge, prior_variance and learned_metric.
    thresholds_ : ndarray
        For each label, the probability above which it is predicted.

    Examples
    --------
    >>> import numpy as np
    >>> from lsmm import AutoLSMM
    >>> X = np.random.default_rng(0).normal(size=(120, 3))
    >>> model = AutoLSMM().fit(X, X[:, :2] > 0)
    >>> model.predict([[1, -1, 0]]).tolist()
    [[1, 0]]
    >>> model.held_out_scores().scores.shape
    (120, 2)
    >>> influence = next(model.explain_labels([[1, -1, 0]]))
    >>> abs(influence.features).argmax(axis=1).tolist()
    [0, 1]
    """

    calibrated = holds_out_in_fit = takes_unknown_labels = True

    Y_train_: Annotated[Labels | Matrix, Stored("rows labels", 0, 1, gaps=True)]
    groups_: Annotated[Indices | None, Stored("rows", below="rows")]
    settings_: Annotated[dict[str, Any], Stored()]
    _scaling_: Annotated[Scaling, Stored(key="scaling")]
    _voters_: Annotated[Voters, Stored(key="voters")]
    _calibration_: Annotated[Calibration, Stored(key="calibration")]
    # By rule, so that a saved model goes on deciding as it did.
    _thresholds_: Annotated[dict[str, Matrix], Stored("labels", -np.inf, np.inf, key="thresholds")]
    # Only files of format 3 bring these, for the rows that their fit did not score.
    _name_matches_: Annotated[Floats | None, Stored("rows labels measures", gaps=True, key="name_matches")]
    _held_out_rows_: Annotated[Indices | None, Stored("scored", below="rows", ascending=True, key="held_out_rows")]
    _held_out_scores_: Annotated[Matrix | None, Stored("scored labels", 0, 1, key="held_out_scores")]

    def __init__(
        self,
        *,
        threshold: str | float = "hamming_loss",
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.threshold = threshold
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        groups: ArrayLike | None = None,
        name_matches: ArrayLike | None = None,
        score_all_rows: bool = False,
    ) -> Self:
        """Learn from the training rows.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix, rows x features
        y : array, DataFrame or sparse matrix, rows x labels
            NaN marks a cell that is unknown. Each label is learned from its known cells.
        groups : array, optional
            Each row's group, such as its customer. A group is always held out as a whole, and so are copied rows.
        name_matches : array, rows x labels x measures, optional
            How well each label's name matches each row. New rows then need theirs too. `fit_model` takes care of both.
        score_all_rows : bool
            Whether to give every row a held-out score. By default, large data has them for a random sample.
        """
        rule = parse_rule(self.threshold, probabilities=True)
        check_choice("verbose", self.verbose, ("auto", True, False))
        n_threads = self._fit_threads()
        X, Y = self._checked(X, y)
        if len(Y) < N_FOLDS:
            raise InputError(f"AutoLSMM needs at least {N_FOLDS} training rows, but n_samples={len(Y)}. Add rows.")
        if np.isnan(Y).all():
            raise InputError("Every cell of y is unknown, so there is nothing to learn. Fill in some labels.")
        refuse_only_ticked(Y, getattr(self, "label_names_in_", [f"column {label}" for label in range(Y.shape[1])]))
        X = working_form(X)
        order = self._shuffle(len(Y))
        n_scored = len(Y) if score_all_rows else rows_to_score(*Y.shape)
        names = _checked_names(name_matches, *Y.shape)
        require_room(X, Y.shape[1], names.shape[2], n_scored, n_threads, held=names.nbytes)
        groups = _held_together(X, groups)
        with task_map(n_threads) as run, progress_bar("Fitting AutoLSMM", N_STAGES + 1, "stage", self.verbose) as bar:
            choice = choose(X, Y, groups, order, run)
            scaling = fit_scaling(X, choice.scaling, choice.unit_length)
            bar.update()
            training = Training(scaled_rows(X, scaling), Y, groups, names, order)
            voters, calibration, held_out = fit_parts(training, n_scored, choice, run, bar.update)
        learned = bool(voters.metrics)
        self.settings_ = choice._asdict() | {"prior_variance": voters.prior_variance, "learned_metric": learned}
        self.Y_train_ = Y
        self.groups_ = None if groups.max() + 1 == len(Y) else groups
        self._scaling_ = scaling
        self._voters_ = voters
        self._calibration_ = calibration
        self._name_matches_ = None
        self._held_out_rows_ = held_out.rows
        self._held_out_scores_ = held_out.scores
        self._thresholds_ = {}
        _FOUND_THRESHOLDS.pop(self, None)
        with suppress(OutOfReachError):  # `predict` will say so, and another rule needs no new fit
            self._thresholds_[str(rule)] = self._find_thresholds(rule)
        return self

    def require_room(self, X: Features, n_labels: int, n_measures: int = 0, score_all_rows: bool = False) -> None:
        """Refuse a fit that would run out of memory, before its `name_matches` of `n_measures` are computed."""
        n_scored = X.shape[0] if score_all_rows else rows_to_score(X.shape[0], n_labels)
        require_room(X, n_labels, n_measures, n_scored, self._fit_threads())

    @property
    def held_out_(self) -> HeldOut | None:
        """The stored held-out scores themselves, which must not be changed. Models of formats 1 and 2 have none."""
        check_is_fitted(self, "_voters_")
        if self._held_out_rows_ is None or self._held_out_scores_ is None:
            return None
        return HeldOut(self._held_out_rows_, self._held_out_scores_)

    @property
    def thresholds_(self) -> Matrix:
        check_is_fitted(self)
        rule = parse_rule(self.threshold, probabilities=True)
        with _LOCK:
            found = _FOUND_THRESHOLDS.setdefault(self, dict(self._thresholds_))
        if str(rule) not in found:
            found[str(rule)] = self._find_thresholds(rule)
        return found[str(rule)].copy()

    def predict_proba(self, X: MatrixLike, name_matches: ArrayLike | None = None) -> Matrix:
        """Return the calibrated probabilities, rows x labels."""
        X = self._queries(X)
        names = self._names(name_matches, X.shape[0])
        calibration = self._workspace().calibration

        def probabilities(panel: Panel, queries: Rows, block: slice) -> Matrix:
            return calibration.probabilities(calibration.evidence(panel.scores(queries), names[block]))

        return np.vstack(self._by_block(X, probabilities))

    def predict(self, X: MatrixLike, name_matches: ArrayLike | None = None) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels."""
        return self._decide(self.predict_proba(X, name_matches)).astype(np.int64)

    def held_out_scores(self, all_rows: bool = False, name_matches: ArrayLike | None = None) -> HeldOut:
        """Return the probabilities of training rows as if they were new. They owe nothing to their group's labels.

        Parameters
        ----------
        all_rows : bool
            Whether to score every row. By default, the result has the rows that the fit scored, which on large data
            are a random sample. Scoring the rest takes at least as long as a fit, and the result is not kept.
        name_matches : array, optional
            Those of the training rows, if the fit had them and more rows are to be scored than it did.

        Returns
        -------
        HeldOut
            The indices of the scored training rows as `rows`, and their `scores`.
        """
        stored = self.held_out_
        if stored is None:
            raise InputError(
                "This model is from a release that kept no record of which rows belong together, so its rows cannot "
                "be held out. Fit it again, or set `threshold` to a number."
            )
        if all_rows and len(stored.rows) < len(self.Y_train_):
            rows, scores = self._score_all_rows(self._name_matches_ if name_matches is None else name_matches)
            return HeldOut(rows, scores.astype(np.float64))
        return HeldOut(stored.rows.copy(), stored.scores.astype(np.float64))

    def explain(self, X: MatrixLike, n_neighbors: int = 10) -> Vote:
        """Return each row's nearest training rows, with their weights in the neighbours' vote.

        That vote is one of the three base models. `explain_labels` explains a label's score through all three.

        Returns
        -------
        Vote
            The arrays `rows`, `distances` and `weights`. Each is rows x neighbours, with the nearest first, and is
            the same for all labels. The weights are shares of the vote. Only rows that vote are returned: 50, or
            one fewer than the number of training rows if that is less.
        """
        check_integer("n_neighbors", n_neighbors, 1)
        X = self._queries(X)
        votes = self._by_block(X, lambda panel, queries, _: [each[:, :n_neighbors] for each in panel.vote(queries)])
        return Vote(*map(np.vstack, zip(*votes, strict=True)))

    def explain_labels(
        self, X: MatrixLike, labels: Sequence[int] | None = None, name_matches: ArrayLike | None = None
    ) -> Iterator[Influence]:
        """Return the effect of each training row and each feature on the labels' scores.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            The rows to explain.
        labels : list of int, optional
            The columns of Y to explain. By default, all of them.
        name_matches : array, optional
            These rows' own, if the fit had them.

        Returns
        -------
        iterator of Influence
            One record per row of X. It has the effects in log-odds of the training `rows` (labels x training rows)
            and of the `features` (labels x features) and the label's `name`, and the `distances` to the training rows.
        """
        X = self._queries(X)
        names = self._names(name_matches, X.shape[0])
        workspace = self._workspace()
        explainer = Explainer(workspace.panel, workspace.calibration, chosen_labels(labels, len(self.classes_)))
        rows = blocks(X.shape[0], 1)
        return (explainer.influence(scaled_rows(X[row], workspace.scaling), names[row]) for row in rows)

    def _check_stored(self, sizes: Sizes) -> None:
        parse_rule(self.threshold)
        thread_count(self.n_jobs)
        require(sizes["rows"] >= N_FOLDS, "there are too few training rows")
        columns = np.arange(sizes["features"]) if self._scaling_.dense_columns is None else self._scaling_.dense_columns
        require(np.array_equal(columns, self._voters_.rows.dense_columns), "the rows do not fit the scaling")
        require(self.settings_["scaling"] == self._scaling_.kind, "settings_ does not fit the scaling")
        check_choice("unit_length", self.settings_["unit_length"], (True, False))
        for name in ("sharpness", "ridge"):
            check_number(name, self.settings_[name], zero_allowed=False)
        require((self._held_out_rows_ is None) == (self._held_out_scores_ is None), "held-out rows lack their scores")
        if self._name_matches_ is not None:
            n_measures = self._calibration_.n_name_inputs
            require(sizes["measures"] == n_measures, "the names' matches do not fit the calibration")

    def _fit_threads(self) -> int:
        return min(N_FOLDS, thread_count(self.n_jobs))

    def _shuffle(self, n_rows: int) -> Indices:
        return check_random_state(self.random_state).permutation(n_rows)

    def _find_thresholds(self, rule: Rule) -> Matrix:
        if not rule.needs_evidence(calibrated=True):
            return find_thresholds(rule, Evidence.empty(len(self.classes_), calibrated=True))
        rows, scores = self.held_out_scores()
        groups = None if self.groups_ is None else self.groups_[rows]
        return find_thresholds(rule, Evidence(scores, self.Y_train_[rows], calibrated=True, groups=groups))

    def _score_all_rows(self, name_matches: ArrayLike | None) -> HeldOut:
        """Fit all parts again on the stored rows, and keep nothing but their held-out scores."""
        rows = self._voters_.rows
        Y = self.Y_train_
        if name_matches is None and self._calibration_.n_name_inputs:
            raise InputError(
                f"This model's fit scored a sample of its {len(Y):,} rows. To score them all, pass their "
                "`name_matches` again, or fit with `score_all_rows=True`."
            )
        names = self._names(name_matches, len(Y))
        groups = np.arange(len(Y)) if self.groups_ is None else self.groups_
        choice = Choice._make(self.settings_[name] for name in Choice._fields)
        n_threads = self._fit_threads()
        require_room(rows.partly_centred(), Y.shape[1], names.shape[2], len(Y), n_threads, held=names.nbytes)
        with task_map(n_threads) as run, progress_bar("Scoring the rows", N_STAGES, "stage", self.verbose) as bar:
            training = Training(rows, Y, groups, names, self._shuffle(len(Y)))
            return fit_parts(training, len(Y), choice, run, bar.update).held_out

    def _names(self, name_matches: ArrayLike | None, n_rows: int) -> Floats:
        names = _checked_names(name_matches, n_rows, len(self.classes_))
        expected = self._calibration_.n_name_inputs
        if names.shape[2] != expected:
            raise InputError(
                f"This model was fitted with {expected} measures of how the labels' names match a text, but is given "
                f"{names.shape[2]}. Pass `name_matches` as for the fit, or predict with the model of `fit_model`."
            )
        return names

    def _workspace(self) -> _Workspace:
        with _LOCK:
            if self not in _WORKSPACES or _WORKSPACES[self].panel.voters is not self._voters_:
                with serial_blas:
                    _WORKSPACES[self] = _Workspace(self)
            return _WORKSPACES[self]

    def _queries(self, X: MatrixLike) -> Features:
        check_is_fitted(self, "_voters_")
        return check_features(self, X, fitting=False)

    def _by_block(self, X: Features, task: Callable[[Panel, Rows, slice], _Result]) -> list[_Result]:
        parts = query_blocks(X.shape[0], len(self.Y_train_), np.float64)
        workspace = self._workspace()
        if len(parts) == 1:  # for one row, to take a part would cost more than to scale it
            with serial_blas:
                return [task(workspace.panel, scaled_rows(X, workspace.scaling), parts[0])]
        with task_map(thread_count(self.n_jobs)) as run:
            return list(run(lambda part: task(workspace.panel, scaled_rows(X[part], workspace.scaling), part), parts))

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        return scores > self.thresholds_


def _held_together(X: Features, given: ArrayLike | None) -> Indices:
    """Each row's group, in which copied rows are joined, unless too few groups would be left to deal into folds."""
    n_rows = X.shape[0]
    groups = np.arange(n_rows) if given is None else group_numbers(given, n_rows)
    if groups.max() + 1 < N_FOLDS:
        raise InputError(
            f"AutoLSMM holds whole groups out, and needs at least {N_FOLDS}, but there are {groups.max() + 1}. "
            "Use a finer grouping, or none."
        )
    joined = join_copies(X, given)
    return groups if joined is None or joined.max() + 1 < N_FOLDS else joined


def _checked_names(name_matches: ArrayLike | None, n_rows: int, n_labels: int) -> Floats:
    names = np.empty((n_rows, n_labels, 0)) if name_matches is None else name_matches
    names = np.asarray(names, np.float32)
    if names.ndim != 3 or names.shape[:2] != (n_rows, n_labels) or np.isinf(names).any():
        raise InputError(
            f"`name_matches` has the shape {names.shape}. Give finite numbers, {n_rows} rows x {n_labels} labels x "
            "measures."
        )
    has_values = [not (np.isnan(each[:1]).all() and np.isnan(each).all()) for each in np.moveaxis(names, 2, 0)]
    return names if all(has_values) else names[:, :, has_values]
