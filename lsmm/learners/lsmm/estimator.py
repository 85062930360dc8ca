"""The LSMM estimator (Mao, Hang and Zhang, IJCAI 2024)."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Floats, Indices, Labels, Matrix, MatrixLike, Seed
from lsmm._support.progress import progress_bar
from lsmm._support.stored import HUGE, Curve, Sizes, Steps, StopReason, Stored, Width, require
from lsmm._support.threads import task_map, thread_count
from lsmm._support.validation import (
    Allowed,
    check_features,
    check_integer,
    check_labels,
    check_settings,
    check_training_data,
    dense,
    needing_labels,
)
from lsmm.errors import InputError
from lsmm.learners.collapse import COLLAPSED, warn_of_collapse, zeroed_if_collapsed
from lsmm.learners.lbfgs import minimize
from lsmm.learners.lsmm.clusters import check_clusters, cluster_rows
from lsmm.learners.lsmm.objective import (
    Constants,
    FitSize,
    Objective,
    checked_factors,
    factors_in_unit,
    stack_maps,
    unstack_maps,
)
from lsmm.learners.lsmm.pairs import PairedRows, SharedPairs, fingerprint, mine_pairs, pair_rows
from lsmm.learners.units import AUTO, PENALTY, in_unit, penalty_in_unit, unit_of
from lsmm.neighbors.search import nearest
from lsmm.neighbors.spaces import Space, map_spaces
from lsmm.preparation.reduction import Factors

AUTO_RANK = 32
# What "auto" means, in multiples of the rows' spread. Without a global map, the local maps must do its work too.
_AUTO_LAMBDA1 = 100
_AUTO_LAMBDA1_ALONE = 0.1
_AUTO_LAMBDA2 = 0.01
_WAY_OUT = 'Rescale the features (as with StandardScaler), or use dtype="float64".'
_SETTINGS = {
    "partition": Allowed(choices=("semantic", "cluster")),
    "lambda1": PENALTY,
    "lambda2": PENALTY,
    "n_components": Allowed(int, choices=("auto", "full")),
    "use_global_map": Allowed(choices=(True, False)),
    "n_clusters": Allowed(int),
    "n_targets": Allowed(int),
    "n_imposters": Allowed(int),
    "gamma": Allowed(float),
    "alpha": Allowed(float),
    "max_iter": Allowed(int, zero=True),
    "tol": Allowed(float, zero=True),
    "dtype": Allowed(choices=("float32", "float64")),
    "verbose": Allowed(choices=("auto", True, False)),
}


class LSMM(BaseEstimator):
    """One global metric plus local metrics for each label, for use as the `metric` of BRKNN or MLKNN.

    For each label, the training rows are partitioned into a few parts, and each part has a local map. Under that
    label, the squared distance from a query x to training row j is |(L0 + Lp)^T (x - x_j)|^2, where L0 is the
    global map and Lp is the local map of row j's part. A label with fewer than 2 positives or 2 negatives uses L0
    alone, or the Euclidean distance if there is no L0.

    Parameters
    ----------
    partition : {"semantic", "cluster"}
        Whether the parts are the label's negatives and positives (Eq. 4 of the paper) or k-means clusters (Eq. 7).
    lambda1, lambda2 : float or "auto"
        The penalties on the local maps and on the global map. "auto" means 100 and 0.01 times the spread of the
        training rows, so that the features' units do not matter. Without a global map, lambda1 is 0.1 times it. The
        spread is the sum of the features' variances, each capped at 100 times their lower quartile.
    n_components : int or str
        The rank of each map. With d features, "auto" means min(d, 32), and "full" means d.
    use_global_map : bool
        False gives the variants LSMM-SE-N and LSMM-CL-N, which ignore lambda2.
    n_clusters : int
        The number of k-means clusters, the paper's C.
    n_targets, n_imposters : int
        Each row is paired with this many nearest rows that agree with it on the label, and this many that
        disagree. They are the paper's k_t and k_i.
    gamma, alpha : float
        A pair's margin is gamma minus alpha times its squared distance.
    max_iter, tol : int, float
        L-BFGS stops after max_iter steps, or when the last three steps have lowered the objective by less than tol of
        its value per step.
    dtype : {"float32", "float64"}
        The precision of the optimisation.
    n_jobs : int or None
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.
    verbose : bool or "auto"
        Whether to show a progress bar. "auto" shows it when a fit takes long.
    random_state : int, RandomState or None
        Seeds k-means. Nothing else is random.

    Attributes
    ----------
    global_map_ : ndarray
        The global map, features x rank.
    local_maps_ : ndarray
        The local maps, labels x parts x features x rank. In the semantic partition, part 1 holds the positives.
    parts_ : ndarray
        Each training row's part under each label, rows x labels.
    lambda1_, lambda2_ : float
        The penalties that were used. Without a global map, lambda2_ is 0.
    objective_, objective_curve_ : float, ndarray
        The final value of the objective (Eq. 4 or 7), and its values at the start and after each step.
    n_iter_, stop_reason_ : int, str
        The number of steps, and why the fit stopped: "converged", "max_iter", "failed" or "collapsed". The last two
        warn. A fit has collapsed if it ends no better than maps of 0, as under too strong a penalty. Its maps are then
        set to 0, and its distance is Euclidean.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm import LSMM, MLKNN
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> model = MLKNN(metric=LSMM(max_iter=5)).fit(X[:50], Y[:50])
    >>> model.predict(X[50:]).shape
    (10, 3)
    >>> model.metric_.mahalanobis(label=0).shape
    (2, 20, 20)
    """

    n_features_in_: Width
    global_map_: Annotated[Floats, Stored("features rank")]
    local_maps_: Annotated[Floats, Stored("labels parts features rank")]
    parts_: Annotated[Indices, Stored("rows labels", below="parts")]
    # Only a partition into clusters has these two.
    _centres_: Annotated[Matrix | None, Stored("clusters features", key="centres")]
    _rows_: Annotated[str | None, Stored(key="rows_digest")]
    lambda1_: Annotated[float, Stored(least=0, most=HUGE)]
    lambda2_: Annotated[float, Stored(least=0, most=HUGE)]
    objective_: Annotated[float, Stored(most=HUGE)]
    objective_curve_: Curve
    n_iter_: Steps
    stop_reason_: StopReason

    def __init__(
        self,
        partition: str = "semantic",
        *,
        lambda1: float | str = AUTO,
        lambda2: float | str = AUTO,
        n_components: int | str = "auto",
        use_global_map: bool = True,
        n_clusters: int = 3,
        n_targets: int = 20,
        n_imposters: int = 20,
        gamma: float = 2,
        alpha: float = 0.4,
        max_iter: int = 200,
        tol: float = 1e-3,
        dtype: str = "float32",
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.partition = partition
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.n_components = n_components
        self.use_global_map = use_global_map
        self.n_clusters = n_clusters
        self.n_targets = n_targets
        self.n_imposters = n_imposters
        self.gamma = gamma
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.dtype = dtype
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        return needing_labels(super().__sklearn_tags__())

    def find_pairs(self, X: MatrixLike, Y: MatrixLike) -> SharedPairs:
        """Find each row's targets and imposters. Fits with any penalties, rank and partition can share the result."""
        X, Y = clone(self)._checked(X, Y)
        rows, _ = self._in_own_unit(X)
        return SharedPairs(self._pairing(X, Y), {self._has_own_unit: self._pair(rows, Y)})

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        *,
        clusters: ArrayLike | None = None,
        pairs: SharedPairs | None = None,
        initial_maps: Sequence[ArrayLike] | None = None,
        factors: Factors | None = None,
    ) -> Self:
        """Learn the maps from X (rows x features) and y (rows x labels).

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            The features. Sparse ones are made dense.
        y : array, DataFrame or sparse matrix
            The labels, as 0/1, booleans or -1/+1.
        clusters : array of int, optional
            Each row's cluster, in place of k-means.
        pairs : optional
            The result of `find_pairs` for these rows.
        initial_maps : tuple of two arrays, optional
            A global map and local maps to start from.
        factors : optional
            If X is the PCA or SVD of sparse rows, `FeaturePreparation.factors` of those rows. It saves time if they
            outnumber their columns. The fit rounds differently, which moves it as much as stopping at `tol` can.
        """
        X, Y = self._checked(X, y)
        if pairs is not None and getattr(pairs, "made_for", None) != self._pairing(X, Y):
            raise InputError(
                "pairs were found for other rows, labels, n_targets, n_imposters or dtype. Call find_pairs again."
            )
        factors = checked_factors(factors, X)
        rows, unit = self._in_own_unit(X)
        self._partition(X, rows, Y, clusters)
        paired = pairs.by_rescaling if pairs else {}
        if self._has_own_unit not in paired:
            paired[self._has_own_unit] = self._pair(rows, Y)
        del rows  # the optimiser needs the memory
        self._optimize(paired[self._has_own_unit], unit, initial_maps, factors_in_unit(factors, unit))
        return self

    def spaces(self, X: Features, Y: Labels) -> list[Space]:
        """Return how each label measures the distance to a classifier's training rows X, whose labels are Y."""
        check_is_fitted(self)
        return map_spaces(self.global_map_, self.local_maps_, X, Y, lambda: self._parts_of(X, Y))

    def mahalanobis(self, label: int) -> Matrix:
        """Return a label's Mahalanobis matrices M = (L0 + Lp)(L0 + Lp)^T, one for each part of the rows.

        Parameters
        ----------
        label : int
            A column of Y.

        Returns
        -------
        ndarray of shape (parts, features, features)
            The squared distance from x to training row j is (x - x_j)^T M[parts_[j, label]] (x - x_j).
        """
        maps = self._maps_of(label)
        return maps @ maps.transpose(0, 2, 1)

    def distances(self, queries: MatrixLike, X: MatrixLike, Y: MatrixLike, label: int) -> Matrix:
        """Return the distances, not squared, by which a classifier trained on X and Y finds a label's neighbours.

        Parameters
        ----------
        queries : array, DataFrame or sparse matrix
            The rows to measure from.
        X, Y : array, DataFrame or sparse matrix
            The rows to measure to, and their labels. Each row's part decides which local map is used.
        label : int
            A column of Y.

        Returns
        -------
        ndarray of shape (queries, rows of X)
        """
        maps, Y = self._maps_of(label), check_labels(Y)
        queries, X = (dense(check_features(self, rows, fitting=False)) for rows in (queries, X))
        if Y.shape != (expected := (len(X), len(self.local_maps_))):
            raise InputError(f"Y has the shape {Y.shape}, but X and the metric need {expected}. Give the labels of X.")
        parts, distances = self._parts_of(X, Y)[:, label], np.empty((len(queries), len(X)))
        for part, matrix in enumerate(maps):
            distances[:, parts == part] = cdist(queries @ matrix, X[parts == part] @ matrix)
        return distances

    def _maps_of(self, label: int) -> Matrix:
        """Parts x features x rank. Where a label has no map at all, its distance is Euclidean."""
        check_is_fitted(self)
        check_integer("label", label, 0)
        n_labels, n_parts, d, _ = self.local_maps_.shape
        if label >= n_labels:
            raise InputError(f"label={label} is not allowed. Use a column of Y, from 0 to {n_labels - 1}.")
        maps = np.add(self.global_map_, self.local_maps_[label], dtype=np.float64)
        return maps if maps.any() else np.tile(np.eye(d), (n_parts, 1, 1))

    def _check_settings(self) -> None:
        check_settings(self, _SETTINGS)

    def _check_stored(self, sizes: Sizes) -> None:
        require(sizes["parts"] == self._n_parts, "local_maps_ does not fit the partition")
        require((self.partition == "semantic") == (self._centres_ is None) == (self._rows_ is None), "it lacks centres")
        if self._centres_ is not None:
            require(sizes["clusters"] == len(np.unique(self.parts_[:, 0])), "the centres do not fit parts_")

    def _rank(self, d: int) -> int:
        if self.n_components == "full":
            return d
        return min(d, AUTO_RANK if self.n_components == "auto" else int(self.n_components))

    @property
    def _n_parts(self) -> int:
        return 2 if self.partition == "semantic" else self.n_clusters

    def _checked(self, X: MatrixLike, Y: MatrixLike) -> tuple[Matrix, Labels]:
        self._check_settings()
        X, Y = check_training_data(self, X, Y)
        n, d = X.shape
        if n < 2:
            raise InputError("LSMM learns from pairs of rows, but n_samples=1. Give it more rows.")
        partners, itemsize = self.n_targets + self.n_imposters, np.dtype(self.dtype).itemsize
        FitSize(n, d, Y.shape[1], self._n_parts, self._rank(d), partners, itemsize, thread_count(self.n_jobs)).require()
        return dense(X), Y

    @property
    def _has_own_unit(self) -> bool:
        return self.lambda1 == AUTO or (self.use_global_map and self.lambda2 == AUTO)

    def _in_own_unit(self, X: Matrix) -> tuple[Matrix, float]:
        """The rows as the fit sees them, and their unit. Under an "auto" penalty their spread is 1."""
        if not self._has_own_unit:
            return X, 1.0
        unit = unit_of(AUTO, X, 1)
        return in_unit(X - X.min(axis=0), unit, self.dtype), unit

    def _penalties(self, unit: float) -> tuple[float, float]:
        """Lambda1 and lambda2 for the rows in that unit."""
        if not self.use_global_map:
            return penalty_in_unit(self.lambda1, unit, _AUTO_LAMBDA1_ALONE), 0.0
        return penalty_in_unit(self.lambda1, unit, _AUTO_LAMBDA1), penalty_in_unit(self.lambda2, unit, _AUTO_LAMBDA2)

    def _pairing(self, X: Matrix, Y: Labels) -> tuple[object, ...]:
        return fingerprint(X, Y), self.n_targets, self.n_imposters, self.dtype

    def _pair(self, X: Matrix, Y: Labels) -> PairedRows:
        with task_map(thread_count(self.n_jobs)) as run:
            pairs = mine_pairs(X, Y, self.n_targets, self.n_imposters, run, self.verbose)
        return pair_rows(X, pairs, self.dtype)

    def _partition(self, X: Matrix, in_own_unit: Matrix, Y: Labels, clusters: ArrayLike | None) -> None:
        if self.partition == "semantic":
            if clusters is not None:
                raise InputError('clusters were given, but the partition is "semantic". Use partition="cluster".')
            self.parts_, self._centres_, self._rows_ = Y.astype(np.int32), None, None
            return
        if clusters is None:
            clusters = cluster_rows(in_own_unit, self.n_clusters, self.random_state)
        clusters = check_clusters(clusters, len(X), self.n_clusters)
        self.parts_ = np.repeat(clusters[:, None], Y.shape[1], axis=1)
        self._centres_ = np.array([X[clusters == cluster].mean(axis=0) for cluster in np.unique(clusters)])
        self._rows_ = fingerprint(X)

    def _parts_of(self, X: Features, Y: Labels) -> Indices:
        if self._centres_ is None:
            return Y
        X = dense(X)
        if fingerprint(X) == self._rows_:
            return self.parts_
        clusters = np.unique(self.parts_[:, 0])[nearest(self._centres_, X, 1).rows]
        return np.repeat(clusters, self.parts_.shape[1], axis=1)

    def _start(self, paired: PairedRows, unit: float, initial_maps: Sequence[ArrayLike] | None) -> Floats:
        d, n_labels = paired.rows.shape[1], self.parts_.shape[1]
        shapes = [(d, self._rank(d)), (n_labels, self._n_parts, d, self._rank(d))]
        if initial_maps is None:
            lambda1, lambda2 = self._penalties(unit)
            weights = paired.inverse_curvature(self._n_parts, lambda2 if self.use_global_map else lambda1)
            leading = paired.leading_map(self._rank(d), weights, self.gamma / self.alpha)
            # Without a global map, 0 would be a fixed point.
            local = np.zeros_like(leading) if self.use_global_map else leading
            return stack_maps(leading, np.broadcast_to(local, shapes[1]), self.dtype)
        given = [np.asarray(each, dtype=np.float64) for each in initial_maps]
        if [each.shape for each in given] != shapes or not all(np.isfinite(each).all() for each in given):
            raise InputError(
                f"initial_maps must be a finite global map of shape {shapes[0]} and local maps of shape "
                f"{shapes[1]}, but the shapes are {[each.shape for each in given]}."
            )
        return stack_maps(given[0] * unit, given[1] * unit, self.dtype)

    def _optimize(
        self, paired: PairedRows, unit: float, initial_maps: Sequence[ArrayLike] | None, factors: Factors | None
    ) -> None:
        if not paired.spread.max() < np.finfo(self.dtype).max / 1e6:
            raise InputError(f"LSMM failed: the features are too large to square in {self.dtype}. {_WAY_OUT}")
        d, n_labels = paired.rows.shape[1], self.parts_.shape[1]
        lambda1, lambda2 = self._penalties(unit)
        constants = Constants(self.gamma, self.alpha, lambda2, lambda1 / (self._n_parts * n_labels))
        with (
            task_map(thread_count(self.n_jobs)) as run,
            progress_bar("Fitting LSMM", self.max_iter, "step", self.verbose) as bar,
        ):
            objective = Objective(paired.rows, paired.pairs, self.parts_, self._n_parts, constants, run, factors)
            slots, start = objective.slots_with_pairs, self._start(paired, unit, initial_maps)
            # A map that no pair sees feels only its penalty, so it rests at 0.
            weights = np.zeros((len(start), d, 1), self.dtype)
            weights[slots, :, 0] = paired.inverse_curvature(1 / n_labels, constants.local_penalty)
            if self.use_global_map and slots:
                weights[0, :, 0] = paired.inverse_curvature(len(slots) / n_labels, lambda2)
            start[~weights.any(axis=(1, 2))] = 0
            found = minimize(objective, start, weights, self.max_iter, self.tol, bar.update)
            if slots and paired.spread.any():  # or else there was nothing to learn from
                found = zeroed_if_collapsed(objective, found)
        maps, values, self.stop_reason_ = found
        if not np.isfinite(values[-1]):
            raise InputError(f"LSMM failed: its objective overflows {self.dtype} at the start. {_WAY_OUT}")
        self.global_map_, self.local_maps_ = unstack_maps(maps, n_labels, self._rank(d))
        self.global_map_ /= unit
        self.local_maps_ /= unit
        self.lambda1_ = lambda1 * unit**2
        self.lambda2_ = lambda2 * unit**2
        self.objective_, self.objective_curve_, self.n_iter_ = values[-1], np.array(values), len(values) - 1
        if self.stop_reason_ == COLLAPSED:
            penalties = "`lambda1` or `lambda2`" if self.use_global_map else "`lambda1`"
            warn_of_collapse("LSMM", f"Lower {penalties}.")
        if self.stop_reason_ == "failed":
            warnings.warn(
                f"LSMM failed after {self.n_iter_} steps: no step lowers the objective ({self.objective_:.6g}), "
                f"although it is not at a minimum. {_WAY_OUT}",
                ConvergenceWarning,
                stacklevel=3,
            )


def fit_apart(
    learner: LSMM, X: MatrixLike, Y: MatrixLike, points: Sequence[Mapping[str, object]], **given: Any
) -> Iterator[tuple[int, LSMM]]:
    """Yield each point's position with its fit, which is the same to the bit as a fit of its own with `given`.

    Points that differ only in their penalties share their pairs and clusters.
    """

    def family(position: int) -> str:
        settings = points[position].items()
        others = sorted((name, repr(value)) for name, value in settings if name not in ("lambda1", "lambda2"))
        return repr((others, clone(learner).set_params(**points[position])._has_own_unit))

    for _, positions in groupby(sorted(range(len(points)), key=family), family):
        shared = dict(given)
        for position in positions:
            model = clone(learner).set_params(**points[position])
            if "pairs" not in shared:
                shared["pairs"] = model.find_pairs(X, Y)
            model.fit(X, Y, **shared)
            if model.partition == "cluster":
                shared["clusters"] = model.parts_[:, 0]
            yield position, model
