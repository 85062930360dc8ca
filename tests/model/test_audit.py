import numpy as np
import pytest
from scipy.special import softmax

from lsmm.errors import InputError
from lsmm.model.audit import _RIDGE, _other_tags, find_suspects


def topics(seed):
    """600 rows with one of ten labels each, and the probabilities that those were drawn from."""
    generator = np.random.default_rng(seed)
    probabilities = softmax(generator.normal(0, 3, (600, 10)), axis=1)
    return probabilities, generator.multinomial(1, probabilities).astype(np.int8), generator


@pytest.mark.parametrize("calibrated", [True, False])
def test_planted_tags_come_first_and_the_other_tags_help(calibrated):
    counts = []
    for seed in range(3):
        probabilities, Y, generator = topics(seed)
        planted = {row: generator.choice(np.flatnonzero(Y[row] == 0)) for row in range(30)}
        Y[list(planted), list(planted.values())] = 1
        suspects = find_suspects(probabilities if calibrated else np.log(probabilities) * 7, Y, calibrated)
        hits = [planted.get(row) == label for row, label in zip(suspects.rows[:30], suspects.labels, strict=False)]
        counts.append([sum(hits), (np.argsort(-np.abs(Y - probabilities).max(axis=1))[:30] < 30).sum()])
    audit, plain = np.mean(counts, axis=0)
    assert audit >= max(20, plain + 1)


def test_what_other_tags_imply_leaves_the_row_itself_out():
    probabilities, Y, _ = topics(0)
    probabilities, Y = probabilities[:20, :4], Y[:20, :4]
    surprise, shares, expected = Y - probabilities, (Y.sum(axis=0) + 0.5) / 21, np.zeros(Y.shape)
    for row, label, other in np.ndindex(20, 4, 4):
        if other != label:
            rest = np.delete(surprise, row, axis=0)
            slope = rest[:, other] @ rest[:, label] / (surprise[:, other] @ surprise[:, other] + _RIDGE)
            expected[row, label] += slope * surprise[row, other] / np.sqrt(shares[label] * (1 - shares[label]))
    np.testing.assert_allclose(_other_tags(probabilities, Y)[2], expected, atol=1e-12)


def test_rows_without_any_tag_cannot_be_audited():
    with pytest.raises(InputError, match="no tags to compare"):
        find_suspects(np.full((5, 2), 0.1), np.zeros((5, 2), np.int8), True)
