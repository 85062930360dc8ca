"""AutoLSMM: raw features in, calibrated probabilities out, and nothing to tune."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from lsmm._support.memory import require_memory
from lsmm._support.progress import progress_bar
from lsmm._support.threads import task_map, thread_count
from lsmm._support.validation import check_choice, check_features, check_integer
from lsmm.auto.calibration import calibrated, f1_thresholds, fit_calibration
from lsmm.auto.selection import choose
from lsmm.auto.voters import N_FOLDS, ROWS_PER_KERNEL, Panel, Vote, fit_voters
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.errors import InputError
from lsmm.preparation.rows import Rows, query_blocks
from lsmm.preparation.scaling import fit_scaling, scaled_rows, working_form


class AutoLSMM(MultiLabelClassifier):
    """A multi-label classifier that chooses its own settings from the training rows.

    It scales and centres the features, joins their distance with one learned by LSMM, and lets kernel ridge
    regression, a soft vote of neighbours and a linear model for each label vote. Their scores on rows that they
    took for new are calibrated into probabilities. This is the project's own method, not the LSMM paper's.

    Parameters
    ----------
    threshold : what `predict` aims at. "hamming_loss" predicts a label whose probability is above 0.5, and
        "macro_f1" gives each label a threshold of its own. It can be changed after the fit.
    n_jobs : threads; None follows BLAS's limit. Results do not depend on it.
    verbose : True, False, or "auto" to show progress once a fit has proved long.
    random_state : seeds the dealing of rows into folds.

    Attributes
    ----------
    settings_ : what it chose, a dict of scaling, unit_length, sharpness and ridge.
    thresholds_ : for each label, the probability above which it is predicted.
    """

    def __init__(
        self,
        *,
        threshold: str = "hamming_loss",
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.threshold = threshold
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, Y: Any) -> Self:
        """Learn from X (rows x features, dense or sparse) and Y (rows x labels)."""
        self._check_threshold()
        check_choice("verbose", self.verbose, ("auto", True, False))
        n_threads = min(N_FOLDS, thread_count(self.n_jobs))
        X, Y = self._checked(X, Y)
        if len(Y) < N_FOLDS:
            raise InputError(f"AutoLSMM needs at least {N_FOLDS} training rows, but n_samples={len(Y)}. Give it more.")
        X, order = working_form(X), check_random_state(self.random_state).permutation(len(Y))
        _require_room(X, Y.shape[1], n_threads)
        with task_map(n_threads) as run, progress_bar("Fitting AutoLSMM", N_FOLDS + 2, "stage", self.verbose) as bar:
            choice = choose(X, Y, order)
            scaling = fit_scaling(X, choice.scaling, choice.unit_length)
            bar.update()
            voters, scores, scored = fit_voters(scaled_rows(X, scaling), Y, order, choice, run, bar.update)
            calibration = fit_calibration(scores, Y, scored)
            self.settings_, self.Y_train_ = choice._asdict(), Y
            self._scaling_, self._voters_, self._calibration_ = scaling, voters, calibration
            self._f1_thresholds_ = np.where(Y.any(axis=0), f1_thresholds(calibrated(scores, calibration)), 0.5)
            bar.update()
        return self

    @property
    def thresholds_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        self._check_threshold()
        return self._f1_thresholds_ if self.threshold == "macro_f1" else np.full(len(self.classes_), 0.5)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each label's calibrated probability, rows x labels."""
        return np.vstack(
            self._by_block(X, lambda panel, queries: calibrated(panel.scores(queries), self._calibration_))
        )

    def predict(self, X: Any) -> NDArray[np.int64]:
        """0/1, rows x labels."""
        return self._decide(self.predict_proba(X)).astype(np.int64)

    def explain(self, X: Any, n_neighbors: int = 10) -> Vote:
        """The training rows that weigh most in each row's vote, as arrays `rows`, `distances` and `weights`.

        Each is rows x neighbours, the nearest first, and holds for all labels. The weights are shares of the soft
        vote, in which 50 rows take part (all but one, if there are no more); no more than those are returned.
        """
        check_integer("n_neighbors", n_neighbors, 1)
        votes = self._by_block(X, lambda panel, queries: [each[:, :n_neighbors] for each in panel.vote(queries)])
        return Vote(*map(np.vstack, zip(*votes, strict=True)))

    def _check_threshold(self) -> None:
        check_choice("threshold", self.threshold, ("hamming_loss", "macro_f1"))

    def _by_block(self, X: Any, task: Callable[[Panel, Rows], Any]) -> list[Any]:
        check_is_fitted(self, "_voters_")
        X = check_features(self, X, fitting=False)
        with task_map(thread_count(self.n_jobs)) as run:
            panel, blocks = Panel(self._voters_, self.Y_train_), query_blocks(X.shape[0], len(self.Y_train_))
            return list(run(lambda block: task(panel, scaled_rows(X[block], self._scaling_)), blocks))

    def _decide(self, scores: NDArray[np.float64]) -> NDArray[np.bool_]:
        return scores > self.thresholds_


def _require_room(X: Any, n_labels: int, n_threads: int) -> None:
    (n, d), group = X.shape, min(X.shape[0], ROWS_PER_KERNEL)
    features = 32 * (X.nnz if sparse.issparse(X) else X.size)
    per_fold = 12 * group**2 + 24 * n * n_labels + 100 * d * min(n_labels, 64)
    require_memory(
        features + n_threads * per_fold + (24 * d + 250 * group) * n_labels,
        f"Fitting AutoLSMM on {n:,} rows, {d:,} features and {n_labels:,} labels",
        "Use fewer features or labels, or n_jobs=1.",
    )
