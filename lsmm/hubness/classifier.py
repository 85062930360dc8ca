"""Single-label nearest neighbours by similarity."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from lsmm._support.arrays import Indices, Matrix, MatrixLike
from lsmm._support.validation import check_features, check_integer
from lsmm.errors import InputError
from lsmm.hubness.similarities import check_similarity, most_similar


class SimilarityKNN(ClassifierMixin, BaseEstimator):
    """Predict the majority class of the most similar training rows.

    Of classes that tie, the one with the most similar row wins.

    Parameters
    ----------
    n_neighbors : int, default=10
        How many rows vote. Among equal similarities the lower row index comes first.
    similarity : {"cosine", "centered", "regularized_laplacian", "commute_time"}, default="cosine"
        See `similarity_matrix`. "centered" uses the mean of the training rows. The last two need all rows at once:
        each prediction builds one graph of the training rows and its queries, so a query's class can depend on the
        other queries. Predict them all in one call.
    beta : float, default=1.0
        The parameter of the regularised Laplacian kernel.
    relative_beta : bool, default=False
        Whether beta is divided by the largest eigenvalue of that graph's Laplacian.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.

    Examples
    --------
    >>> from lsmm.hubness import SimilarityKNN
    >>> counts = [[3, 0, 1], [2, 1, 0], [0, 4, 1], [0, 2, 2]]
    >>> model = SimilarityKNN(2, similarity="centered").fit(counts, ["oil", "oil", "grain", "grain"])
    >>> model.predict([[5, 1, 1], [0, 1, 0]]).tolist()
    ['oil', 'grain']
    """

    def __init__(
        self, n_neighbors: int = 10, *, similarity: str = "cosine", beta: float = 1.0, relative_beta: bool = False
    ) -> None:
        self.n_neighbors = n_neighbors
        self.similarity = similarity
        self.beta = beta
        self.relative_beta = relative_beta

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Keep the training rows X and their classes y."""
        check_integer("n_neighbors", self.n_neighbors, 1)
        check_similarity("similarity", self.similarity, self.beta, self.relative_beta)
        X = check_features(self, X, fitting=True)
        if y is None:
            raise InputError("SimilarityKNN requires y to be passed, but the target y is None.")
        if sparse.issparse(y) or np.asarray(y).shape[1:] not in ((), (1,)):
            raise InputError("y must hold one class per row. For several labels per row, use BRKNN or MLKNN.")
        classes, codes = encode_classes(column_or_1d(y, warn=True))
        if len(codes) != X.shape[0]:
            raise InputError(f"X has {X.shape[0]} rows but y has {len(codes)}. Give each row its class.")
        if len(codes) < self.n_neighbors:
            raise InputError(
                f"n_neighbors={self.n_neighbors} needs at least that many training rows, but n_samples={len(codes)}. "
                "Lower n_neighbors or give more rows."
            )
        self.X_train_, self.y_train_, self.classes_ = X.copy(), codes, classes
        return self

    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Return each class's share of the votes, as rows x `classes_`."""
        check_is_fitted(self)
        queries = check_features(self, X, fitting=False)
        found = most_similar(self.X_train_, queries, self.n_neighbors, self.similarity, self.beta, self.relative_beta)
        return vote_shares(self.y_train_[found], len(self.classes_))

    def predict(self, X: MatrixLike) -> NDArray[np.generic]:
        """Return the class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


def encode_classes(y: ArrayLike) -> tuple[NDArray[np.generic], NDArray[np.intp]]:
    """The sorted classes, and each row's place among them."""
    values = np.asarray(y)
    try:
        classes, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise InputError("Unknown label type: y mixes text, numbers or missing values. Use one kind.") from None
    if values.dtype.kind in "fO":
        for code, name in enumerate(classes.tolist()):
            if name is None or (isinstance(name, float) and not name.is_integer()):
                raise InputError(
                    f"Unknown label type: y[{np.argmax(codes == code)}] is {name}. Classes must be names or whole "
                    "numbers, not continuous, NaN or infinity."
                )
    return classes, codes


def vote_shares(neighbor_classes: Indices, n_classes: int) -> Matrix:
    """Queries x classes from queries x k, nearest first.

    Of classes that tie for the lead, the one with the nearest neighbour is ahead by one bit, so argmax decides.
    """
    n, k = neighbor_classes.shape
    queries, votes = np.arange(n), np.zeros((n, n_classes))
    np.add.at(votes, (queries[:, None], neighbor_classes), 1)
    shares = votes / k
    votes_of_neighbors_class = np.take_along_axis(votes, neighbor_classes, axis=1)
    winners = neighbor_classes[queries, votes_of_neighbors_class.argmax(axis=1)]
    behind = queries[shares.argmax(axis=1) != winners]
    shares[behind, winners[behind]] = np.nextafter(shares[behind, winners[behind]], 1)
    return shares
