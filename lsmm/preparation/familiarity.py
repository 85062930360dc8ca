"""Which rows are less like the training rows than 99 in 100 of those are, each judged without its own group.

A text is judged by how well training knew its words, in standard errors from what its length leads one to expect.
The other features are judged by the distance to the nearest of a sample of the training rows. A missing value or a new
category adds to that distance, and the more so the rarer such gaps were in its column.
"""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import bdtr

from lsmm._support.arrays import Features, Indices, Matrix
from lsmm._support.stored import HUGE, TINY, Stored
from lsmm._support.threads import blocks
from lsmm._support.validation import dense
from lsmm.datasets.cells import words
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import notice
from lsmm.preparation.moments import column_moments, count_present

_UNFAMILIAR_SHARE = 0.01
# The cut is no surer than the few rows beyond it. It must not flag twice its share, but for this risk.
_RISK = 0.02
_MOST_REFERENCES = 500
_MOST_REFERENCE_CELLS = 2**20
_FEWEST_REFERENCES = 50
_ROWS_PER_BLOCK = 2048
# A training row is part of its column's deviation and cannot lie as far out as a new row, unless both are bounded.
_MOST_SDS = 10
_FARTHEST = 1e6
_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class KnownWords:
    acquaintance: Annotated[Matrix, Stored("features", 0, 1)]  # with each word
    usual: Annotated[float, Stored(least=0, most=1)]  # with a word of a new text
    cut: float

    def strangeness(self, data: Dataset) -> Matrix:
        return _shortfall(count_present(data.X, self.acquaintance), _distinct_words(data), self.usual)


@dataclass(frozen=True, eq=False)
class Gaps:
    """What a gap adds to a squared distance: as much as a normal value would that is as improbable."""

    if_missing: Annotated[Matrix, Stored("compared", 0, HUGE)]
    # A row pays for all columns of categories, and gets a column's share back if it has a known one.
    if_no_category: Annotated[float, Stored(least=0, most=HUGE)]
    refunds: Annotated[Matrix, Stored("compared", 0, HUGE)]

    def costs(self, X: Features) -> Matrix:
        is_missing = X != X  # only NaN differs from itself
        return is_missing @ self.if_missing + self.if_no_category - (X > 0) @ self.refunds


@dataclass(frozen=True, eq=False)
class References:
    columns: Annotated[Indices, Stored("compared", below="features")]
    means: Annotated[Matrix, Stored("compared", -HUGE, HUGE)]  # for missing values
    centres: Annotated[Matrix, Stored("compared", -HUGE, HUGE)]
    scales: Annotated[Matrix, Stored("compared", TINY, HUGE)]
    rows: Annotated[Features, Stored("references compared")]
    gaps: Gaps
    cut: float

    def scaled(self, X: Features) -> Features:
        """X has the compared columns. Sparse rows stay sparse, unless some column has to be centred."""
        if isinstance(X, np.ndarray) or self.centres.any():
            X = X if isinstance(X, np.ndarray) else X.toarray()
            return np.clip((np.where(np.isnan(X), self.means, X) - self.centres) / self.scales, -_MOST_SDS, _MOST_SDS)
        values = np.where(np.isnan(X.data), self.means[X.indices], X.data) / self.scales[X.indices]
        return sparse.csr_array((np.clip(values, -_MOST_SDS, _MOST_SDS), X.indices, X.indptr), X.shape)

    def strangeness(self, data: Dataset, excluded: tuple[Indices, Indices] | None = None) -> Matrix:
        """`excluded` has the groups of the rows and of the references, so that no row is judged by its own."""
        nearest = np.empty(len(data))
        lengths = (self.rows * self.rows).sum(axis=1)
        for block in blocks(len(data), _ROWS_PER_BLOCK):
            X = data.X[block][:, self.columns]
            rows = self.scaled(X)
            squares = lengths - 2 * dense(rows @ self.rows.T)
            if excluded is not None:
                squares[excluded[0][block, None] == excluded[1]] = np.inf
            nearest[block] = squares.min(axis=1) + (rows * rows).sum(axis=1) + self.gaps.costs(X)
        return np.sqrt(np.clip(nearest, 0, _FARTHEST**2))


@dataclass(frozen=True, eq=False)
class Familiarity:
    n_features: Annotated[int, Stored("features")]
    words: KnownWords | None
    references: References | None

    def unfamiliar(self, data: Dataset) -> NDArray[np.bool_]:
        found = np.zeros(len(data), bool)
        if self.words and data.texts:
            found |= self.words.strangeness(data) > self.words.cut
        if self.references:
            found |= self.references.strangeness(data) > self.references.cut
        return found


class Learned(NamedTuple):
    familiarity: Familiarity
    unfamiliar: NDArray[np.bool_]  # the training rows, as if they were new


def learn_familiarity(data: Dataset, groups: Indices | None) -> Learned:
    groups = np.arange(len(data)) if groups is None else groups
    is_word = np.zeros(data.X.shape[1], bool)
    for span in data.spans("text").values():
        is_word[span] = bool(data.texts)
    share = _UNFAMILIAR_SHARE / (int(is_word.any()) + int(not is_word.all()))
    unfamiliar = np.zeros(len(data), bool)
    known_words = references = None
    if is_word.any():
        known_words, strangeness = _known_words(data, is_word, groups)
        known_words = replace(known_words, cut=_cut(strangeness, share))
        unfamiliar |= strangeness > known_words.cut
    if not is_word.all():
        references, strangeness = _references(data, np.flatnonzero(~is_word), groups)
        references = replace(references, cut=_cut(strangeness, share))
        unfamiliar |= strangeness > references.cut
    return Learned(Familiarity(data.X.shape[1], known_words, references), unfamiliar)


def notice_many(n_unfamiliar: int, n_rows: int, are_withheld: bool) -> None:
    """Say so if far more rows are unfamiliar than chance would make them."""
    most_expected = 2 * _UNFAMILIAR_SHARE * n_rows
    if n_unfamiliar > max(2 * most_expected, most_expected + 3 * most_expected**0.5 + 1):
        withheld = " Under a target precision they get no tag." * are_withheld
        notice(
            f"{n_unfamiliar:,} of {n_rows:,} rows are unfamiliar, where about {_UNFAMILIAR_SHARE:.0%} are expected, so "
            f"the model's estimates may not hold here.{withheld} Tag some such rows, and fit again."
        )


def _known_words(data: Dataset, is_word: NDArray[np.bool_], groups: Indices) -> tuple[KnownWords, Matrix]:
    present = sparse.csr_array(data.X > 0)
    n_groups = _groups_with(present, groups) * is_word
    if_new = present @ _acquaintance(np.maximum(n_groups - 1, 0))
    lengths = count_present(data.X, is_word)
    usual = float(if_new.sum() / max(1, lengths.sum()))
    return KnownWords(_acquaintance(n_groups), usual, 0.0), _shortfall(if_new, lengths, usual)


def _acquaintance(n_groups: Indices) -> Matrix:
    """A large training set has most words of any subject once or twice, so a rare word is only partly known."""
    return 1 - 1 / np.sqrt(1 + n_groups)


def _groups_with(present: sparse.csr_array, groups: Indices) -> Indices:
    """For each feature, the number of groups that have it."""
    members = sparse.csr_array((np.ones(len(groups), bool), (groups, np.arange(len(groups)))))
    return np.bincount((members @ present).indices, minlength=present.shape[1])


def _distinct_words(data: Dataset) -> Matrix:
    """For each row, with the words that no feature counts."""
    return np.sum([[len(set(words(cell))) for cell in cells] for cells in data.texts.values()], axis=0)


def _shortfall(acquaintance: Matrix, lengths: np.ndarray, usual: float) -> Matrix:
    """In proportion to standard errors, from the sum over each text's words."""
    return (usual * lengths - acquaintance) / np.sqrt(np.maximum(lengths, 1))


def _references(data: Dataset, columns: Indices, groups: Indices) -> tuple[References, Matrix]:
    """Yes or no has no unit. To standardise it would let the rarest answers decide alone."""
    X = data.X[:, columns]
    means, variances = column_moments(X)
    has_unit = (variances > 0) & ~np.isclose(variances, means * (1 - means), atol=0)
    scales = np.where(has_unit, np.sqrt(variances), 1)
    is_dense = isinstance(X, np.ndarray) or len(columns) * _MOST_REFERENCES <= _MOST_REFERENCE_CELLS
    gaps, gaps_if_new = _gaps(data, columns, groups)
    references = References(columns, means, means * is_dense, scales, np.empty((0, len(columns))), gaps_if_new, 0.0)
    count = _MOST_REFERENCE_CELLS // len(columns) if is_dense else _MOST_REFERENCES
    chosen = np.random.default_rng(0).permutation(len(data))[: np.clip(count, _FEWEST_REFERENCES, _MOST_REFERENCES)]
    references = replace(references, rows=references.scaled(X[chosen]))
    return replace(references, gaps=gaps), references.strangeness(data, (groups, groups[chosen]))


def _gaps(data: Dataset, columns: Indices, groups: Indices) -> tuple[Gaps, Gaps]:
    """For new rows, and for the training rows, to which a category is new if only their own group has it."""

    def cost(n_gaps: np.ndarray | np.intp) -> Matrix:
        return -2 * np.log((n_gaps + 1) / (len(data) + 1))

    if_missing = cost(np.ravel(np.asarray((data.X != data.X).sum(axis=0))))
    if_no_category = 0.0
    refunds = np.zeros(data.X.shape[1])
    n_groups = np.zeros(data.X.shape[1], np.intp)
    for span in data.spans("nominal").values():
        present = sparse.csr_array(data.X[:, span] > 0)
        n_groups[span] = _groups_with(present, groups)
        refunds[span] = of_column = cost(len(data) - np.count_nonzero(present @ (n_groups[span] > 1)))
        if_no_category += float(of_column)
        if_missing[span] = 0
    new, own = (Gaps(if_missing[columns], if_no_category, (refunds * (n_groups > least))[columns]) for least in (0, 1))
    return new, own


def _cut(strangeness: Matrix, share: float) -> float:
    """Where the rows are too few to show that share, the cut lies beyond them all, as their tail would go on."""
    ranked = np.sort(strangeness)[::-1]
    beyond = np.arange(int(share * len(ranked)) + 1)
    safe = beyond[bdtr(beyond, len(ranked), 2 * share) <= _RISK]
    cut = ranked[safe[-1]] if len(safe) else ranked[0] + (ranked[0] - ranked[len(ranked) // 10]) / 2
    return float(cut + _ROUNDING)
