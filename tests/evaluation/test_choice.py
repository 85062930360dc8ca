"""Whether a hold-out could tell the chosen point from the runner-up."""

import numpy as np
import pytest

from lsmm.evaluation.choice import Scored, is_near_tie

Y = (np.random.default_rng(0).random((200, 5)) < 0.4).astype(np.int8)


def noisy(noise, seed):
    scores = Y + np.random.default_rng(seed).normal(0, noise, Y.shape)
    return Scored(scores, (scores > 0.5).astype(np.int8))


def better_on_one_row(scored):
    scores = scored.scores.copy()
    worst = np.abs(scores - Y).sum(axis=1).argmax()
    scores[worst] = Y[worst]
    return Scored(scores, (scores > 0.5).astype(np.int8))


@pytest.mark.parametrize(
    ("chosen", "is_near"),
    [(noisy(0.4, 2), False), (noisy(0.7, 1), True), (better_on_one_row(noisy(0.7, 1)), True), (noisy(1.2, 2), True)],
    ids=["far better", "the same", "better on one row", "worse"],
)
def test_only_a_lead_that_survives_resampling_is_clear(chosen, is_near):
    assert is_near_tie(Y, chosen, noisy(0.7, 1), seed=0) == is_near
