"""The gradient of VoteLSMM's loss on one batch: the log-loss of each row's soft vote among the other rows."""

import numpy as np
from scipy import sparse

from lsmm.neighbors.products import Floats, times

# A row's vote is in proportion to exp(SHARPNESS x the cosine of the embeddings).
SHARPNESS = 8
# The share of a label's frequency in its vote, which keeps the loss finite where no other row has the label.
SMOOTHING = 0.05
# A local map's output counts up to this size.
LARGEST_LEANING = 15
ALONE = 0.0


def batch_gradient(
    outputs: Floats, leanings: Floats, labels: sparse.csr_array, frequencies: Floats
) -> tuple[Floats, Floats]:
    """The gradients by `outputs` (rows x rank) and by `leanings` (rows x the first few labels).

    The embeddings z are the outputs at length 1. Row i's vote for a label is v = sum_j P_ij y_j, where P_i is the
    softmax of SHARPNESS x z_i.z_j over the other rows, mixed with the label's frequency. The leaning is added to the
    log-odds of v, and the loss is the log-loss of the result, summed over the rows and labels.

    It costs rows^2 x rank, plus rows x the positives, plus rows x labels.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", outputs, outputs))[:, None]
    embedded = outputs / lengths
    # From here on, a column belongs to one query.
    shares = (SHARPNESS * embedded) @ embedded.T
    np.exp(shares, out=shares)
    np.fill_diagonal(shares, 0)
    shares /= shares.sum(axis=0)
    by_label = labels.T.tocsr()
    votes = times(by_label * (1 - SMOOTHING), shares)
    votes += SMOOTHING * frequencies[:, None]
    against = 1 - votes

    errors, n_local = votes.copy(), leanings.shape[1]
    local = errors[:n_local]
    local *= np.exp(np.clip(leanings.T, -LARGEST_LEANING, LARGEST_LEANING, order="C"))
    local /= local + against[:n_local]
    errors[by_label.nonzero()] -= 1
    by_leanings = local.T.copy()
    if ALONE:
        errors += ALONE * votes
        errors[by_label.nonzero()] -= ALONE

    errors /= np.multiply(votes, against, out=votes)
    by_logits = times(labels * (SHARPNESS * (1 - SMOOTHING)), errors)
    by_logits -= np.einsum("ij,ij->j", by_logits, shares)
    by_logits *= shares
    by_embedded = (by_logits + by_logits.T) @ embedded
    by_embedded -= embedded * np.einsum("ij,ij->i", by_embedded, embedded)[:, None]
    return by_embedded / lengths, by_leanings
