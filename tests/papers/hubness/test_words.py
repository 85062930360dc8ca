import numpy as np
import pytest

from lsmm.errors import InputError
from lsmm.papers.hubness.corpora import PREPROCESSINGS, WordCounts

TEXTS = ["This oil, oil ships shipping shipped", "this oil ships drills", "this oil drilling lonely"]
# The counts that each preprocessing weighs, and the words of their columns.
COUNTS = {
    "counts": [[2, 1], [1, 1], [1, 0]],  # oil, ships
    "stems": [[2, 0, 3], [1, 1, 1], [1, 1, 0]],  # oil, drill, ship; "this" goes before it can become "thi"
    "stop_words": [[2, 1, 1], [1, 1, 1], [1, 1, 0]],  # oil, this, ships
}
COUNTS |= {"log_counts": COUNTS["counts"], "all_words": COUNTS["counts"], "stems_log_counts": COUNTS["stems"]}


@pytest.mark.parametrize("preprocessing", PREPROCESSINGS, ids=lambda each: each.name)
def test_tfidf_matches_its_formula(preprocessing):
    counts = np.array(COUNTS[preprocessing.name], float)
    present = counts > 0
    if "log" in preprocessing.name:
        counts[present] = 1 + np.log(counts[present])
    weights = counts * (1 + np.log(4 / (1 + present.sum(axis=0))))
    expected = weights / np.linalg.norm(weights, axis=1, keepdims=True)
    np.testing.assert_allclose(WordCounts.of(TEXTS).tfidf(preprocessing).toarray(), expected)


def test_a_limit_keeps_the_most_widespread_words():
    assert WordCounts.of(TEXTS).tfidf(max_terms=1).toarray().tolist() == [[1], [1], [1]]


def test_texts_that_share_no_word_are_refused():
    with pytest.raises(InputError, match="No word is in two texts"):
        WordCounts.of(["the oil", "the gas"]).tfidf()
