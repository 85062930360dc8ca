import runpy

import numpy as np

from lsmm import BRKNN
from lsmm._support.files import ROOT

LabelWeights = runpy.run_path(str(ROOT / "examples/my_methods.py"))["LabelWeights"]

X = np.random.default_rng(0).normal(size=(300, 8))
Y = (X[:, :4] > 0).astype(int)


def test_each_label_votes_in_its_own_space():
    model = BRKNN(metric=LabelWeights()).fit(X[:200], Y[:200])
    for label, weights in enumerate(model.metric_.weights_):
        plain = BRKNN().fit(X[:200] * weights, Y[:200]).predict_proba(X[200:] * weights)
        np.testing.assert_allclose(model.predict_proba(X[200:])[:, label], plain[:, label])


def test_it_beats_a_shared_metric_where_each_label_has_its_own_feature():
    own, shared = (BRKNN(metric=LabelWeights(per_label=each)).fit(X[:200], Y[:200]) for each in (True, False))
    assert own.score(X[200:], Y[200:]) > shared.score(X[200:], Y[200:]) + 0.1
