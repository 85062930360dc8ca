"""AutoLSMM: raw features in, calibrated probabilities out, and nothing to tune."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Indices, Labels, Matrix, MatrixLike, Seed
from lsmm._support.memory import require_memory
from lsmm._support.progress import progress_bar
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import TaskMap, task_map, thread_count
from lsmm._support.validation import check_choice, check_features, check_integer, check_number
from lsmm.auto.calibration import Calibration, fit_calibration
from lsmm.auto.cross_fit import N_FOLDS, ROWS_PER_KERNEL, CrossFit, rows_to_score
from lsmm.auto.influence import Explainer, Influence
from lsmm.auto.linear import LABELS_PER_BLOCK
from lsmm.auto.selection import Choice, choose
from lsmm.auto.vote import Vote
from lsmm.auto.voters import Panel, Scores, Voters
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.classifiers.explanation import chosen_labels
from lsmm.errors import InputError
from lsmm.evaluation.held_out import HeldOut
from lsmm.evaluation.thresholds import f1_thresholds, find_thresholds, needs_held_out, parse_rule
from lsmm.preparation.rows import Rows, query_blocks
from lsmm.preparation.scaling import Scaling, fit_scaling, scaled_rows, working_form

_Result = TypeVar("_Result")
_STAGES = 5


class AutoLSMM(MultiLabelClassifier):
    """A multi-label classifier that chooses its own settings from the training rows.

    It scales and centres the features, and stacks three base models: kernel ridge regression, a weighted vote of
    the nearest neighbours, and a logistic regression per label. A learned metric is added to the distance if it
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

    Y_train_: Annotated[Labels, Stored("rows labels", 0, 1)]
    settings_: Annotated[dict[str, Any], Stored()]
    _scaling_: Annotated[Scaling, Stored(key="scaling")]
    _voters_: Annotated[Voters, Stored(key="voters")]
    _calibration_: Annotated[Calibration, Stored(key="calibration")]
    _f1_thresholds_: Annotated[Matrix, Stored("labels", 0, 1, key="f1_thresholds")]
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

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        """Learn from X (rows x features, dense or sparse) and y (rows x labels)."""
        parse_rule(self.threshold)
        check_choice("verbose", self.verbose, ("auto", True, False))
        n_threads = self._fit_threads()
        X, Y = self._checked(X, y)
        if len(Y) < N_FOLDS:
            raise InputError(f"AutoLSMM needs at least {N_FOLDS} training rows, but n_samples={len(Y)}. Add rows.")
        X, order, n_scored = working_form(X), self._shuffle(len(Y)), rows_to_score(*Y.shape)
        _require_room(X, Y.shape[1], n_scored, n_threads)
        with task_map(n_threads) as run, progress_bar("Fitting AutoLSMM", _STAGES, "stage", self.verbose) as bar:
            choice = choose(X, Y, order)
            scaling = fit_scaling(X, choice.scaling, choice.unit_length)
            bar.update()
            voters, calibration, held_out = _fit(scaled_rows(X, scaling), Y, order, n_scored, choice, run, bar.update)
        learned = voters.regressions[0].metric is not None
        self.settings_ = choice._asdict() | {"prior_variance": voters.prior_variance, "learned_metric": learned}
        self.Y_train_, self._scaling_, self._voters_, self._calibration_ = Y, scaling, voters, calibration
        self._f1_thresholds_ = np.where(Y.any(axis=0), f1_thresholds(held_out.scores), 0.5)
        self._keep(held_out)
        return self

    @property
    def thresholds_(self) -> Matrix:
        check_is_fitted(self)
        rule = parse_rule(self.threshold)
        if rule.name == "macro_f1":
            return self._f1_thresholds_
        if not needs_held_out(rule, calibrated=True):
            return find_thresholds(rule, np.empty((0, len(self.classes_))), self.Y_train_[:0], calibrated=True)
        held_out = self.held_out_scores()
        return find_thresholds(rule, held_out.scores, self.Y_train_[held_out.rows], calibrated=True)

    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Return the calibrated probabilities, rows x labels."""
        check_is_fitted(self, "_voters_")
        probabilities = self._calibration_.probabilities
        return np.vstack(self._by_block(X, lambda panel, queries: probabilities(panel.scores(queries))))

    def predict(self, X: MatrixLike) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels."""
        return self._decide(self.predict_proba(X)).astype(np.int64)

    def held_out_scores(self, all_rows: bool = False) -> HeldOut:
        """Return the probabilities of training rows as if they were new.

        Parameters
        ----------
        all_rows : bool
            Whether to score every row. By default, the result has the rows that the fit scored, which on large data
            are a random sample. Scoring the rest takes at least as long as a fit.

        Returns
        -------
        HeldOut
            The indices of the scored training rows as `rows`, and their `scores`.
        """
        check_is_fitted(self, "_voters_")
        Y = self.Y_train_
        if self._held_out_rows_ is None:  # a file of format 1 kept none
            self._keep(self._score_anew(rows_to_score(*Y.shape)))
        if all_rows and len(self._held_out_rows_) < len(Y):
            return self._score_anew(len(Y))
        return HeldOut(self._held_out_rows_.copy(), self._held_out_scores_.astype(np.float64))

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
        votes = self._by_block(X, lambda panel, queries: [each[:, :n_neighbors] for each in panel.vote(queries)])
        return Vote(*map(np.vstack, zip(*votes, strict=True)))

    def explain_labels(self, X: MatrixLike, labels: Sequence[int] | None = None) -> Iterator[Influence]:
        """Return the effect of each training row and each feature on the labels' scores.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            The rows to explain.
        labels : list of int, optional
            The columns of Y to explain. By default, all of them.

        Returns
        -------
        iterator of Influence
            One record per row of X. It has the effects in log-odds of the training `rows` (labels x training rows)
            and of the `features` (labels x features), and the row's `distances` to the training rows.
        """
        X = self._queries(X)
        panel = Panel(self._voters_, self.Y_train_)
        explainer = Explainer(panel, self._calibration_, chosen_labels(labels, len(self.classes_)))
        return (explainer.influence(scaled_rows(X[row : row + 1], self._scaling_)) for row in range(X.shape[0]))

    def _check_stored(self, sizes: Sizes) -> None:
        parse_rule(self.threshold)
        thread_count(self.n_jobs)
        require(sizes["rows"] >= N_FOLDS, "there are too few training rows")
        require(self._scaling_.sparse == (self._voters_.rows.centre is not None), "the rows do not fit the scaling")
        require(self.settings_["scaling"] == self._scaling_.kind, "settings_ does not fit the scaling")
        check_choice("unit_length", self.settings_["unit_length"], (True, False))
        for name in ("sharpness", "ridge"):
            check_number(name, self.settings_[name], zero_allowed=False)
        require((self._held_out_rows_ is None) == (self._held_out_scores_ is None), "held-out rows lack their scores")

    def _fit_threads(self) -> int:
        return min(N_FOLDS, thread_count(self.n_jobs))

    def _shuffle(self, n_rows: int) -> Indices:
        return check_random_state(self.random_state).permutation(n_rows)

    def _keep(self, held_out: HeldOut) -> None:
        self._held_out_rows_, self._held_out_scores_ = held_out.rows, held_out.scores.astype(np.float32)

    def _score_anew(self, n_scored: int) -> HeldOut:
        """Fit the voters again on the stored rows. The model stays as it is."""
        rows, Y, n_threads = self._voters_.rows, self.Y_train_, self._fit_threads()
        choice = Choice._make(self.settings_[name] for name in Choice._fields)
        _require_room(rows.values, Y.shape[1], n_scored, n_threads)
        with task_map(n_threads) as run, progress_bar("Scoring the rows", _STAGES - 1, "stage", self.verbose) as bar:
            return _fit(rows, Y, self._shuffle(len(Y)), n_scored, choice, run, bar.update)[2]

    def _queries(self, X: MatrixLike) -> Features:
        check_is_fitted(self, "_voters_")
        return check_features(self, X, fitting=False)

    def _by_block(self, X: MatrixLike, task: Callable[[Panel, Rows], _Result]) -> list[_Result]:
        queries = self._queries(X)
        with task_map(thread_count(self.n_jobs)) as run:
            panel, blocks = Panel(self._voters_, self.Y_train_), query_blocks(queries.shape[0], len(self.Y_train_))
            return list(run(lambda block: task(panel, scaled_rows(queries[block], self._scaling_)), blocks))

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        return scores > self.thresholds_


def _fit(
    rows: Rows, Y: Labels, order: Indices, n_scored: int, choice: Choice, run: TaskMap, on_stage: Callable[[], object]
) -> tuple[Voters, Calibration, HeldOut]:
    rows = rows.astype(np.float32)
    fit = CrossFit(rows, Y, order, n_scored, choice, run)
    prior_variance = fit.prior_variance()
    linear = fit.fit_linear(prior_variance)
    on_stage()
    metrics = fit.learn_metrics()
    on_stage()
    regressions = fit.fit_regressions(metrics)
    on_stage()
    sample = slice(rows_to_score(*Y.shape))
    calibration = fit_calibration(Scores(*(each[sample] for each in fit.scores)), Y, fit.scored[sample])
    ascending = np.argsort(fit.scored)
    held_out = HeldOut(fit.scored[ascending], calibration.probabilities(fit.scores)[ascending])
    on_stage()
    voters = Voters(rows, fit.label_means, choice.sharpness, regressions, fit.vote_rule, linear, prior_variance)
    return voters, calibration, held_out


def _require_room(X: Features, n_labels: int, n_scored: int, n_threads: int) -> None:
    n_rows, width = X.shape
    features = 32 * X.size if isinstance(X, np.ndarray) else 48 * X.nnz
    kernel = 12 * min(n_rows, ROWS_PER_KERNEL) ** 2
    linear = 120 * width * min(n_labels, LABELS_PER_BLOCK)
    per_label = 24 * (width + n_rows) + 32 * n_scored + 200 * rows_to_score(n_rows, n_labels)
    require_memory(
        features + n_threads * max(kernel, linear) + n_labels * per_label,
        f"Fitting AutoLSMM on {n_rows:,} rows, {width:,} features and {n_labels:,} labels",
        "Use fewer features or labels, or `n_jobs=1`.",
    )
