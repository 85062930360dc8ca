"""The gradient of VoteLSMM's loss on one batch: the log-loss of each row's soft vote among the other rows."""

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Floats
from lsmm.neighbors.products import times, transposed_times

# A row's vote is in proportion to exp(SHARPNESS x the cosine of the embeddings).
SHARPNESS = 8
# The share of a label's frequency in its vote, which keeps the loss finite where no other row has the label.
SMOOTHING = 0.05
# A local map's output counts up to this size.
LARGEST_LEANING = 15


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
