"""Single-label nearest neighbours by similarity."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from lsmm._support.validation import check_features, check_integer
from lsmm.errors import InputError
from lsmm.hubness.similarities import check_similarity, most_similar
from lsmm.hubness.votes import encode_classes, vote_shares


class SimilarityKNN(ClassifierMixin, BaseEstimator):
    """The majority class of the most similar training rows; in a tie, the tied class with the most similar row.

    Parameters
    ----------
    n_neighbors : how many rows vote. Among equal similarities the lower row index comes first.
    similarity : "cosine"; "centered", on the mean of the training rows; "regularized_laplacian" or "commute_time".
        The last two need all rows at once: each prediction builds one graph of the training rows and its
        queries, so a query's class can depend on the queries beside it. Predict them all in one call.
    beta : of the regularised Laplacian.
    """

    def __init__(self, n_neighbors: int = 10, *, similarity: str = "cosine", beta: float = 1.0) -> None:
        self.n_neighbors = n_neighbors
        self.similarity = similarity
        self.beta = beta

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        check_integer("n_neighbors", self.n_neighbors, 1)
        check_similarity("similarity", self.similarity, self.beta)
        X = check_features(self, X, fitting=True)
        if y is None:
            raise InputError("SimilarityKNN requires y to be passed, but the target y is None.")
        if sparse.issparse(y) or np.asarray(y).shape[1:] not in ((), (1,)):
            raise InputError("y must hold one class a row. For several labels a row use BRKNN or MLKNN.")
        classes, codes = encode_classes(column_or_1d(y, warn=True))
        if len(codes) != X.shape[0]:
            raise InputError(f"X has {X.shape[0]} rows but y has {len(codes)}. Give each row its class.")
        if len(codes) < self.n_neighbors:
            raise InputError(
                f"n_neighbors={self.n_neighbors} needs as many training rows, but n_samples={len(codes)}. "
                "Lower n_neighbors or give more rows."
            )
        self.X_train_, self.y_train_, self.classes_ = X.copy(), codes, classes
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes, rows x `classes_`."""
        check_is_fitted(self)
        queries = check_features(self, X, fitting=False)
        found = most_similar(self.X_train_, queries, self.n_neighbors, self.similarity, self.beta)
        return vote_shares(self.y_train_[found], len(self.classes_))

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]
