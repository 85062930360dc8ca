"""VoteLSMM's loss and maps, trained by stochastic gradient steps that touch only a batch's own features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Floats, Indices, Matrix
from lsmm._support.stored import Sizes, Stored, require
from lsmm.compiled.lanes import aligned_zeros, padded
from lsmm.neighbors.blend import LARGEST_WEIGHT
from lsmm.neighbors.products import FloatRows, add_transposed, compacted, times, transposed_times
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.scaling import column_fill

# A row's vote is in proportion to exp(SHARPNESS x the cosine of the embeddings).
SHARPNESS = 8
# The share of a label's frequency in its vote, which keeps the loss finite where no other row has the label.
SMOOTHING = 0.05
# A local map's output counts up to this size.
LARGEST_LEANING = 15
_MEASURE_EVERY = 8


def batch_gradient(
    outputs: Floats, leanings: Floats, labels: sparse.csr_array, frequencies: Floats
) -> tuple[Floats, Floats]:
    """The gradients by `outputs` (rows x rank) and by `leanings` (rows x the first few labels).

    The embeddings z are the outputs at length 1. Row i's vote for a label is v = sum_j P_ij y_j, where P_i is the
    softmax of SHARPNESS x z_i.z_j over the other rows, mixed with the label's frequency. The loss is the log-loss of
    v, plus that of v with the leaning added to its log-odds, summed over the rows and labels. The first part keeps
    the global map good by itself, as BR-KNN and the search for voters need.

    It costs rows^2 x rank, plus rows x the positives, plus rows x labels.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", outputs, outputs))[:, None]
    embedded = outputs / lengths
    # From here on, a column belongs to one query.
    shares = (SHARPNESS * embedded) @ embedded.T
    np.exp(shares, out=shares)
    np.fill_diagonal(shares, 0)
    shares /= shares.sum(axis=0)
    votes = transposed_times(labels, shares)
    votes *= 1 - SMOOTHING
    votes += SMOOTHING * frequencies[:, None]
    against = 1 - votes

    errors, n_local = votes.copy(), leanings.shape[1]
    odds = np.clip(leanings.T, -LARGEST_LEANING, LARGEST_LEANING, order="C")
    local = errors[:n_local]
    local *= np.exp(odds, out=odds)
    local /= np.add(local, against[:n_local], out=odds)
    positives = labels.indices, np.repeat(np.arange(len(outputs)), np.diff(labels.indptr))
    errors[positives] -= 1
    by_leanings = local.T.copy()
    # The errors of the plain votes join those of the leaning ones.
    errors += votes
    errors[positives] -= 1

    errors /= np.multiply(votes, against, out=votes)
    by_logits = times(labels, errors)
    by_logits -= np.einsum("ij,ij->j", by_logits, shares)
    by_logits *= shares
    by_embedded = (by_logits + by_logits.T) @ embedded
    by_embedded -= embedded * np.einsum("ij,ij->i", by_embedded, embedded)[:, None]
    return by_embedded * (SHARPNESS * (1 - SMOOTHING) / lengths), by_leanings


@dataclass(frozen=True)
class VoteRecipe:
    """Steps are the lengths of the first moves, on rows with a mean squared length near 1."""

    rank: int = 128
    n_epochs: int = 10
    least_steps: int = 120
    batch_size: int = 256
    start_length: float = 0.3
    # The first coordinate of every output. It keeps a row's distance from the centre in an embedding of length 1.
    lift: float = 0.1
    global_step: float = 1.5
    local_step: float = 0.6
    offset_step: float = 0.03
    sparse_dropout: float = 0.35
    dense_dropout: float = 0.25
    most_local_maps: int = 1024
    most_local_entries: int = 2**24

    def n_steps(self, n_rows: int) -> int:
        return max(self.least_steps, self.n_epochs * n_rows // self.batch_size)

    def step_lengths(self, n_labels: int, n_local: int) -> tuple[float, float, float]:
        """Of the global map, the local maps and their offsets. Many labels give the global map more to learn."""
        crowding = max(1, n_labels / 100) ** 0.4
        return self.global_step * crowding, self.local_step * n_local**0.5 / crowding, self.offset_step * n_local**0.5

    def n_local_maps(self, n_features: int, n_labels: int) -> int:
        return min(n_labels, self.most_local_maps, self.most_local_entries // n_features)


@dataclass(frozen=True)
class Maps:
    """Affine maps of the scaled rows. Column i of the local maps belongs to the label `local_labels[i]`."""

    global_map: Annotated[Floats, Stored("columns rank", -LARGEST_WEIGHT, LARGEST_WEIGHT)]
    global_offsets: Annotated[Matrix, Stored("rank", -LARGEST_WEIGHT, LARGEST_WEIGHT)]
    local_maps: Annotated[Floats, Stored("columns local?", -LARGEST_WEIGHT, LARGEST_WEIGHT)]
    local_offsets: Annotated[Matrix, Stored("local?", -LARGEST_WEIGHT, LARGEST_WEIGHT)]
    local_labels: Annotated[Indices, Stored("local?", below="labels")]
    largest_leaning: Annotated[float, Stored(least=0, most=100)] = LARGEST_LEANING

    def _check_stored(self, sizes: Sizes) -> None:
        require(self.global_offsets[0] > 1e-6 and not self.global_map[:, 0].any(), "an embedding could have no length")
        require(len(np.unique(self.local_labels)) == sizes["local"], "a label has two local maps")

    def embed(self, rows: FloatRows) -> Matrix:
        outputs = _mapped(rows, self.global_map) + self.global_offsets
        return outputs / np.sqrt(np.einsum("ij,ij->i", outputs, outputs))[:, None]

    def lean(self, rows: FloatRows) -> Matrix:
        return np.clip(_mapped(rows, self.local_maps) + self.local_offsets, -self.largest_leaning, self.largest_leaning)


def _mapped(rows: FloatRows, matrix: Floats) -> Floats:
    """The product converts the matrix, so sparse rows pick the part that they use."""
    if not isinstance(rows, sparse.csr_array):
        return times(rows, matrix)
    rows, used = compacted(rows, n_always=1)
    return times(rows, matrix[used])


def mostly_filled(rows: sparse.csr_array) -> NDArray[np.bool_]:
    return column_fill(rows) > 0.5


class _RunningNorm:
    """Dividing by it makes a step's length independent of the loss's scale."""

    def __init__(self) -> None:
        self._square = 0.0

    def update(self, square: float) -> float:
        self._square = 0.7 * self._square + 0.3 * square if self._square else square
        return max(self._square, 1e-12) ** 0.5


def _batches(n_rows: int, size: int, generator: np.random.Generator) -> Iterator[Indices]:
    size = min(size, n_rows)
    while True:
        yield from generator.permutation(n_rows)[: n_rows // size * size].reshape(-1, size)


def _dropped(rows: FloatRows, kept_shares: Floats, generator: np.random.Generator) -> FloatRows:
    """Each value is kept with its column's probability, and enlarged to keep its mean."""
    if not isinstance(rows, sparse.csr_array):
        return rows * ((generator.random(rows.shape, np.float32) < kept_shares) / kept_shares)
    shares = kept_shares.take(rows.indices)
    rows.data *= (generator.random(rows.nnz, np.float32) < shares) / shares
    rows.eliminate_zeros()
    return rows


def output_gradient(
    rows: FloatRows, labels: sparse.csr_array, frequencies: Floats, matrix: Floats, offsets: Floats, recipe: VoteRecipe
) -> tuple[Floats, Floats]:
    """The gradients of a batch's loss by rows @ matrix, and by the local `offsets`.

    The matrix holds the global map, then the local maps of the first labels, then padding. Centring the outputs on
    the batch's mean stands for centring the rows, and keeps the gradient as sparse as they are.
    """
    outputs = times(rows, matrix) if sparse.issparse(rows) else rows @ matrix
    outputs -= outputs.mean(axis=0)
    outputs[:, 0] = recipe.lift
    shared, local = outputs[:, : recipe.rank], outputs[:, recipe.rank : recipe.rank + len(offsets)]
    # A label has a gradient only if it has a local map or occurs in the batch.
    labels, kept = compacted(labels, len(offsets))
    # The gradient takes the place of the outputs.
    shared[:], local[:] = batch_gradient(shared, local + offsets, labels, frequencies[kept])
    by_offsets = local.sum(axis=0)
    outputs[:, 0] = 0
    outputs -= outputs.mean(axis=0)
    return outputs, by_offsets


def _gradient_squares(rows: FloatRows, by_outputs: Floats) -> Floats:
    """The squared length of the gradient by each column of the matrix."""
    gradient = transposed_times(compacted(rows)[0], by_outputs) if sparse.issparse(rows) else rows.T @ by_outputs
    return np.einsum("ij,ij->j", gradient, gradient)


def train_maps(
    rows: FloatRows,
    labels: sparse.csr_array,
    recipe: VoteRecipe,
    seed: int,
    advance: Callable[[], object] = lambda: None,
) -> Maps:
    """Learn from scaled rows and float32 labels, calling `advance` after each step. The cost is linear in the rows.

    The commonest labels get local maps, as many as the recipe allows.
    """
    generator, (n, d), rank = np.random.default_rng(seed), rows.shape, recipe.rank
    mean, rows = rows.mean(axis=0), rows.astype(np.float32)
    frequencies = label_frequencies(labels).astype(np.float32)
    order = np.argsort(-frequencies, kind="stable")
    labels, frequencies = labels[:, order], frequencies[order]
    n_local = recipe.n_local_maps(d, len(order))
    shared, local = slice(rank), slice(rank, rank + n_local)
    is_dense = mostly_filled(rows) if sparse.issparse(rows) else np.ones(d, bool)
    kept_shares = 1 - np.where(is_dense, recipe.dense_dropout, recipe.sparse_dropout).astype(np.float32)

    matrix, offsets = aligned_zeros((d, padded(rank + n_local)), np.float32), np.zeros(n_local, np.float32)
    matrix[:, 1:rank] = generator.standard_normal((d, rank - 1), np.float32) * (recipe.start_length / rank**0.5)
    steps, n_steps = np.zeros(matrix.shape[1], np.float32), recipe.n_steps(n)
    global_step, local_step, offset_step = recipe.step_lengths(len(order), n_local)
    shared_norm, local_norm, offset_norm = _RunningNorm(), _RunningNorm(), _RunningNorm()
    for step, batch in zip(range(n_steps), _batches(n, recipe.batch_size, generator), strict=False):
        seen = _dropped(rows[batch], kept_shares, generator)
        by_outputs, by_offsets = output_gradient(seen, labels[batch], frequencies, matrix, offsets, recipe)
        # The gradient's length changes slowly after the start, and costs more than the step itself.
        if step < _MEASURE_EVERY or step % _MEASURE_EVERY == 0:
            squares = _gradient_squares(seen, by_outputs)
            steps[shared] = global_step / shared_norm.update(squares[shared].sum())
            steps[local] = local_step / local_norm.update(squares[local].sum())
        pace = 1 - step / n_steps
        by_outputs *= -pace * steps
        if isinstance(seen, sparse.csr_array):
            add_transposed(seen, by_outputs, matrix)
        else:
            matrix += seen.T @ by_outputs
        offsets -= by_offsets * (pace * offset_step / offset_norm.update(np.dot(by_offsets, by_offsets)))
        advance()

    centre = np.einsum("i,ij->j", mean, matrix)
    centre[0] = -recipe.lift
    return Maps(
        matrix[:, shared].copy(), -centre[shared], matrix[:, local].copy(), offsets - centre[local], order[:n_local]
    )
