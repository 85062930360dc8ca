"""VoteLSMM's gradients against finite differences of losses written as plain loops."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit, logit

from lsmm.learners.vote.blend import choose_blend, held_out_parts, rehearse, squared_error
from lsmm.learners.vote.training import SHARPNESS, SMOOTHING, Maps, VoteRecipe, output_gradient
from lsmm.neighbors.blend import Blend, Points, hub_terms
from lsmm.neighbors.soft_vote import PRIOR_SHARE, sparse_labels
from lsmm.preparation.moments import label_frequencies

RECIPE = VoteRecipe(rank=4)


def log_loss(p, y):
    return -np.log(p if y else 1 - p)


def slow_loss(X, Y, frequencies, matrix, offsets):
    outputs = (X - X.mean(axis=0)) @ matrix
    outputs[:, 0] = RECIPE.lift
    z = [row[: RECIPE.rank] / np.linalg.norm(row[: RECIPE.rank]) for row in outputs]
    loss = 0.0
    for i in range(len(X)):
        weights = np.array([0 if j == i else np.exp(SHARPNESS * z[i] @ z[j]) for j in range(len(X))])
        for label in range(Y.shape[1]):
            vote = (1 - SMOOTHING) * weights @ Y[:, label] / weights.sum() + SMOOTHING * frequencies[label]
            leaning = outputs[i, RECIPE.rank + label] + offsets[label] if label < len(offsets) else 0
            loss += log_loss(vote, Y[i, label]) + log_loss(expit(logit(vote) + leaning), Y[i, label])
    return loss


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_local", [0, 2, 5])
def test_the_gradient_passes_finite_differences(form, n_local):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(7, 3)) * (generator.random((7, 3)) < 0.7)
    Y = (generator.random((7, 5)) < 0.4).astype(np.int8)
    Y[:, [1, 3]] = Y[0] = 0  # labels that the batch lacks, and a row with none
    frequencies, offsets = generator.uniform(0.1, 0.5, 5), generator.normal(size=n_local)
    matrix = generator.normal(0, 0.3, (3, RECIPE.rank + n_local))
    labels = sparse.csr_array(Y, dtype=np.float64)

    by_outputs, by_offsets = output_gradient(form(X), labels, frequencies, matrix, offsets, RECIPE)

    def loss(values):
        return slow_loss(X, Y, frequencies, values[: matrix.size].reshape(matrix.shape), values[matrix.size :])

    expected = approx_fprime(np.append(matrix, offsets), loss, 1e-7)
    np.testing.assert_allclose(np.append(X.T @ by_outputs, by_offsets), expected, atol=1e-3, rtol=1e-4)


def rehearsal_problem(informative_map):
    """The labels follow the first two of twelve features. The map sees those two, or two others."""
    generator = np.random.default_rng(1)
    X = generator.normal(size=(150, 12)) / 12**0.5
    Y = (X[:, :2] > 0).astype(np.int8)
    seen = np.eye(12)[:, :2] if informative_map else np.eye(12)[:, -2:]
    maps = Maps(np.c_[np.zeros(12), seen], np.array([0.1, 0, 0]), 3 * seen[:, 1:], np.zeros(1), np.array([1]))
    return X, Y, maps, rehearse(maps, X[:100], sparse_labels(Y[:100]), X[100:], sparse_labels(Y[100:]))


def test_the_blends_error_and_gradient_are_those_of_the_scores():
    X, Y, maps, rehearsal = rehearsal_problem(True)
    z, frequencies = maps.embed(X), label_frequencies(sparse_labels(Y[:100]))
    hubs = hub_terms(Points.of(z[:100], X[:100]), Blend())

    def slow_error(weights):
        error = 0.0
        for i in range(100, 150):
            terms = np.c_[((z[:100] - z[i]) ** 2).sum(axis=1), ((X[:100] - X[i]) ** 2).sum(axis=1), hubs]
            shares = np.exp(-terms @ weights[:3])
            votes = expit(logit(shares @ Y[:100] / shares.sum()) + np.array([0, weights[3] * 3 * X[i, 1]]))
            error += (((1 - PRIOR_SHARE) * votes + PRIOR_SHARE * frequencies - Y[i]) ** 2).sum()
        return error

    weights = np.array([1.0, 2.0, 0.3, 0.7])
    error, gradient = squared_error(weights, rehearsal)
    assert error == pytest.approx(slow_error(weights))
    np.testing.assert_allclose(gradient, approx_fprime(weights, slow_error, 1e-7), rtol=1e-4, atol=1e-5)


def test_the_blend_trusts_a_map_only_if_it_helps_on_new_rows():
    helpful, useless = (choose_blend([rehearsal_problem(informative)[3]]) for informative in (True, False))
    assert helpful.learned > helpful.plain and useless.learned < useless.plain
    assert choose_blend([]) == Blend()


@pytest.mark.parametrize("n", [19, 20, 500, 3000, 100_000])
def test_held_out_parts_are_apart_and_leave_most_rows(n):
    parts = held_out_parts(np.random.default_rng(0).permutation(n))
    rows = [row for part in parts for row in part]
    assert len(set(rows)) == len(rows) and all(len(part) <= n / 5 for part in parts)
    assert bool(parts) == (n >= 20)
