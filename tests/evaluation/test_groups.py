import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.evaluation.groups import copies_in, join_copies
from lsmm.evaluation.near_copies import near_copies
from lsmm.evaluation.together import copied_rows

RANDOM = np.random.default_rng(0)
ANSWERS = (RANDOM.random((600, 6)) < 0.5).astype(float)
CITIES = RANDOM.integers(30, size=600)
CATEGORIES = np.hstack([np.eye(5)[RANDOM.integers(5, size=600)] for _ in range(4)])
WORDS = (RANDOM.random((100, 120)) < 0.1).astype(float)
BY_NATURE = {
    "yes or no": ANSWERS,
    "rare yes": RANDOM.random((600, 12)) < 0.15,
    "related answers": RANDOM.normal(size=(600, 1)) + RANDOM.normal(size=(600, 8)) > 0,
    "derived columns": np.column_stack([ANSWERS, 1 - ANSWERS, ANSWERS.sum(axis=1)]),
    "categories": CATEGORIES,
    "standardized categories": (CATEGORIES - CATEGORIES.mean(axis=0)) / CATEGORIES.std(axis=0),
    "country and city": np.column_stack([np.eye(6)[CITIES // 5], np.eye(30)[CITIES], ANSWERS[:, 0]]),
    "nested places": np.column_stack([np.eye(3)[CITIES // 10], np.eye(6)[CITIES // 5], np.eye(30)[CITIES]]),
    "grades": RANDOM.integers(-2, 3, size=(600, 4)),
    "empty texts": np.vstack([WORDS, np.zeros((5, 120))]),
    "a stock answer": np.vstack([WORDS, WORDS[[0] * 20]]),
    "one row": ANSWERS[:1],
    "all alike": np.ones((6, 2)),
}
ORIGINALS = {
    "measurements": RANDOM.normal(size=(100, 3)),
    "with gaps": np.where(RANDOM.random((100, 8)) < 0.2, np.nan, RANDOM.normal(size=(100, 8))),
    "many answers": RANDOM.random((100, 24)) < 0.5,
    "words": WORDS,
}


@pytest.mark.parametrize("name", BY_NATURE)
def test_rows_that_repeat_by_nature_stand_alone(name):
    assert join_copies(BY_NATURE[name]) is None
    assert name.startswith("standardized") or join_copies(sparse.csr_matrix(BY_NATURE[name])) is None


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", ORIGINALS)
def test_copies_share_a_group(name, form):
    assert join_copies(form(ORIGINALS[name])) is None
    for original in (np.repeat(np.arange(100), 4), np.r_[np.arange(100), 7]):
        assert_array_equal(join_copies(form(ORIGINALS[name][original])), original)


@pytest.mark.parametrize("n_texts", [10, 24, 50])
@pytest.mark.parametrize("n_copies", [2, 4])
def test_copies_of_few_texts_share_a_group(n_texts, n_copies):
    texts = np.random.default_rng(0).random((n_texts, 300)) < 0.04
    original = np.repeat(np.arange(n_texts), n_copies)
    assert_array_equal(join_copies(sparse.csr_array(texts[original])), original)


def test_a_copy_joins_the_given_groups():
    names = np.array([f"customer {row // 2:02}" for row in range(100)])
    assert_array_equal(join_copies(WORDS, names), np.arange(100) // 2)
    assert_array_equal(join_copies(WORDS[[*range(99), 0]], names), [*np.arange(98) // 2, 0, 0])
    assert join_copies(WORDS, np.arange(100)) is None
    with pytest.raises(InputError, match="100 rows, but `groups` has the shape"):
        join_copies(WORDS, names[:5])


def test_a_few_rows_that_recur_in_all_groups_do_not_make_them_one():
    given = np.arange(100) // 5
    rows = np.arange(100)
    rows[5::5] -= 1
    assert_array_equal(join_copies(WORDS[rows], given), given)


def test_groups_do_not_switch_the_copies_off():
    original = np.repeat(np.arange(100), 3)
    assert_array_equal(join_copies(WORDS[original], RANDOM.integers(30, size=300)), original)


def all_pairs(present):
    weighted = present * np.log((1 + len(present)) / np.maximum(present.sum(axis=0), 1))
    unit = weighted / np.linalg.norm(weighted, axis=1, keepdims=True)
    return connected_components(unit @ unit.T >= 0.7)[1]


@pytest.mark.parametrize("changed", [0.002, 0.005, 0.01])
def test_near_copies_are_those_that_all_pairs_give(changed):
    generator = np.random.default_rng(0)
    texts = generator.random((150, 600)) < 3 / np.arange(5, 605)
    present = texts[generator.integers(150, size=400)] ^ (
        generator.random((400, 600)) < changed * generator.random((400, 1))
    )
    expected = all_pairs(present)
    assert 140 < expected.max() < 350
    assert_array_equal(near_copies(sparse.csr_array(present)), expected)


def copies_of(X):
    return copied_rows(Dataset(X, np.empty((X.shape[0], 0)), list(map(str, range(X.shape[1]))), []))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_repeated_measurements_are_copies_though_other_columns_differ(form):
    generator = np.random.default_rng(0)
    repeated = np.tile(generator.normal(size=(200, 6)).round(3), (3, 1))
    copies = copies_of(form(np.column_stack([repeated, generator.normal(size=600), ANSWERS])))
    assert_array_equal(copies, np.tile(np.arange(200), 3))


def test_measurements_that_agree_by_chance_make_no_copies():
    generator = np.random.default_rng(0)
    coarse = generator.normal(size=(600, 5)).round(1)
    mostly_zero = generator.normal(size=(600, 5)) * (generator.random((600, 5)) < 0.2)
    for X in (coarse, np.column_stack([coarse[:, 0], mostly_zero]), *BY_NATURE.values()):
        assert len(np.unique(copies_of(X))) >= 0.99 * len(np.unique(copies_in(np.asarray(X, float))))
