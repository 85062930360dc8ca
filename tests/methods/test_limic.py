import numpy as np
import pytest

from lsmm.classifiers.brknn import BRKNN
from lsmm.learners.lsmm.objective import stack_maps
from lsmm.learners.lsmm.pairs import mine_pairs, pair_rows
from lsmm.methods.limic import LIMIC, LimicObjective, penalty_matrix

PENALTIES = {"lambda1": 0.1, "lambda2": 0.3}


@pytest.fixture
def data(data):
    """With a label too rare to fill its lists, so that labels differ in their number of pairs."""
    return data[0], np.column_stack([data[1], np.arange(60) % 20 == 1]).astype(np.int8)


@pytest.fixture
def slow(data, by_distance):
    """The value and gradient at [L0, L1, ...], from each pair's difference and outer product."""
    X, Y = data
    pairs = []
    for y in Y.T:
        listed = [
            (sign, X[i] - X[j])
            for i in range(60)
            for sign, side in ((1, y == y[i]), (-1, y != y[i]))
            for j in by_distance(X, i, np.flatnonzero(side))[:10]
        ]
        pairs.append([np.array(each) for each in zip(*listed, strict=True)])

    def objective(L):
        value, gradient = 0.0, np.zeros_like(L)
        for p, (signs, differences) in enumerate(pairs, start=1):
            z = signs * (2 - ((differences @ (L[0] + L[p])) ** 2).sum(axis=1))
            value += np.select([z > 1, z >= 0], [0, (1 - z) ** 2 / 2], 0.5 - z).mean()
            pull = 2 / len(z) * (differences.T * signs * np.clip(1 - z, 0, 1)) @ differences @ (L[0] + L[p])
            value += PENALTIES["lambda1"] * (L[p] ** 2).sum()
            gradient[0] += pull
            gradient[p] += pull + 2 * PENALTIES["lambda1"] * L[p]
            for r, other in enumerate(Y.T, start=1):
                both = (Y[:, p - 1] & other).sum()
                strength = PENALTIES["lambda2"] * (both / Y[:, p - 1].sum() + both / other.sum()) / 2
                value += strength * ((L[p] - L[r]) ** 2).sum()
                gradient[p] += 4 * strength * (L[p] - L[r])
        return value, gradient

    return objective


def stacked(model):
    return np.array([model.global_map_, *model.local_maps_])


def test_the_slow_gradient_matches_finite_differences(slow, numeric_gradient):
    L = np.random.default_rng(0).normal(size=(6, 5, 2)) / 3
    np.testing.assert_allclose(slow(L)[1], numeric_gradient(lambda L: slow(L)[0], L), atol=1e-6)


@pytest.mark.parametrize("rank", [2, 5])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-5)])
def test_objective_and_gradient_equal_the_slow_form(data, slow, rank, dtype, tolerance):
    X, Y = data
    L = np.random.default_rng(0).normal(size=(6, 5, rank)) / 3
    paired = pair_rows(X, mine_pairs(X, Y, 10, 10), dtype)
    maps, gradient = (stack_maps(L[0], L[1:, None], dtype) for _ in range(2))
    value = LimicObjective(paired.rows, paired.pairs, 2, penalty_matrix(Y, **PENALTIES))(maps, gradient)
    assert value == pytest.approx(slow(L)[0], rel=tolerance)
    np.testing.assert_allclose(gradient[:, :, :rank], slow(L)[1], atol=tolerance)
    assert not gradient[:, :, rank:].any()


def test_descent_takes_the_authors_steps(data, slow):
    L, length, values = np.array([np.eye(5), *np.zeros((5, 5, 5))]), 0.1, []
    while len(values) <= 50 or values[-2] - values[-1] >= 1e-3:
        value, gradient = slow(L)
        while (reached := slow(L - length * gradient)[0]) > value:
            length /= 2
        L, length, values = L - length * gradient, length * 1.01, [*values, reached]
    model = LIMIC(solver="descent", **PENALTIES).fit(*data)
    np.testing.assert_allclose(model.objective_curve_[1:], values)
    np.testing.assert_allclose(stacked(model), L, atol=1e-8)


def test_the_variant_reaches_a_minimum_of_the_same_objective(data, slow):
    model = LIMIC(tol=1e-7, **PENALTIES).fit(*data)
    value, gradient = slow(stacked(model))
    assert model.objective_curve_[-1] == pytest.approx(value, rel=1e-5)
    assert (np.diff(model.objective_curve_) < 0).all()
    assert np.abs(gradient).max() < 0.01
    assert value <= LIMIC(solver="descent", **PENALTIES).fit(*data).objective_curve_[-1]


def test_each_label_votes_under_its_own_map_and_rare_ones_under_the_global_one(data):
    X, Y = data
    with_rare = np.column_stack([np.arange(60) == 1, Y])
    model = BRKNN(metric=LIMIC(n_components=3, **PENALTIES)).fit(X, with_rare)
    np.testing.assert_array_equal(model.metric_.local_maps_[1:], model.metric.fit(X, Y).local_maps_)
    assert not model.metric_.local_maps_[0].any()
    for label, local in enumerate(model.metric_.local_maps_):
        L = model.metric_.global_map_ + local
        expected = BRKNN().fit(X @ L, with_rare).predict_proba((X + 0.1) @ L)
        np.testing.assert_allclose(model.predict_proba(X + 0.1)[:, label], expected[:, label])
