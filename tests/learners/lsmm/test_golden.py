"""Values from the LSMM authors' code, for one small input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator

from lsmm import BRKNN, LSMM, MLKNN, evaluate
from lsmm.learners.lsmm.objective import Constants, Objective, stack_maps, unstack_maps
from lsmm.learners.lsmm.pairs import mine_pairs

PRECISIONS = [("float64", 1e-9), ("float32", 1e-4)]


def arrays(golden, *names):
    return [np.array(golden[name]) for name in names]


def metric_at_golden_maps(golden, partition, dtype):
    return LSMM(partition, lambda1=10, lambda2=0.1, max_iter=0, dtype=dtype).fit(
        *arrays(golden, "X", "Y"),
        clusters=golden[partition].get("assignment"),
        initial_maps=(golden["global_map"], golden[partition]["local_maps"]),
    )


@pytest.mark.parametrize(("dtype", "tolerance"), PRECISIONS)
@pytest.mark.parametrize("partition", ["semantic", "cluster"])
def test_objective_and_gradient(golden, partition, dtype, tolerance):
    X, Y, global_map = arrays(golden, "X", "Y", "global_map")
    expected, metric = golden[partition], metric_at_golden_maps(golden, partition, dtype)
    n_parts = metric.local_maps_.shape[1]
    constants = Constants(2, 0.4, 0.1, 10 / (4 * n_parts))
    objective = Objective(X.astype(dtype), mine_pairs(X, Y, 20, 20), metric.parts_, n_parts, constants)
    maps = stack_maps(global_map, np.array(expected["local_maps"]), dtype)
    gradient = np.full_like(maps, np.nan)

    assert objective(maps, gradient) == pytest.approx(expected["objective"], abs=tolerance)
    assert metric.objective_ == pytest.approx(expected["objective"], abs=tolerance)
    for ours, name in zip(unstack_maps(gradient, 4, 6), ("global_gradient", "local_gradients"), strict=True):
        assert_allclose(ours, expected[name], atol=tolerance, rtol=0)


@pytest.mark.parametrize(("dtype", "tolerance"), PRECISIONS)
@pytest.mark.parametrize("partition", ["euclidean", "semantic", "cluster"])
@pytest.mark.parametrize("classifier", [BRKNN, MLKNN])
def test_classifier_scores(golden, classifier, partition, dtype, tolerance):
    X, Y, X_test = arrays(golden, "X", "Y", "X_test")
    metric = None if partition == "euclidean" else FrozenEstimator(metric_at_golden_maps(golden, partition, dtype))
    scores = classifier(metric=metric).fit(X, Y).predict_proba(X_test)
    assert_allclose(scores, golden[partition][classifier.__name__.lower()], atol=tolerance, rtol=0)


def test_metrics(golden):
    X, Y, X_test, Y_test = arrays(golden, "X", "Y", "X_test", "Y_test")
    model = BRKNN().fit(X, Y)
    found = evaluate(Y_test, model.predict_proba(X_test), model.predict(X_test))
    assert found == pytest.approx(golden["metrics"], abs=1e-9)
