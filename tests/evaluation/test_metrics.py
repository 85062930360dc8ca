import numpy as np
import pytest
from sklearn import metrics

from lsmm import evaluate
from lsmm.errors import InputError


@pytest.mark.parametrize("levels", [1, 2, 4, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_scikit_learn_ties_included(seed, levels):
    draw = np.random.default_rng(seed)
    Y = (draw.random((40, 5)) < [0.5, 0.3, 0.1, 0.8, 0.5 * (seed % 2)]).astype(int)
    Y[0], Y[1] = 0, [1, 1, 1, 1, seed % 2]
    scores = draw.integers(levels, size=Y.shape) / levels
    predictions = (scores > 0.5) & [True, True, True, True, False]
    rows, labels = (Y.sum(axis=1) % 5 > 0), (Y.sum(axis=0) % 40 > 0)
    assert evaluate(Y, scores, predictions) == pytest.approx(
        {
            "hamming_loss": metrics.hamming_loss(Y, predictions),
            "ranking_loss": metrics.label_ranking_loss(Y[rows], scores[rows]),
            "coverage": (metrics.coverage_error(Y[rows], scores[rows]) - 1) / 5,
            "average_precision": metrics.label_ranking_average_precision_score(Y[rows], scores[rows]),
            "macro_f1": metrics.f1_score(Y, predictions, average="macro", zero_division=np.nan),
            "macro_auc": metrics.roc_auc_score(Y[:, labels], scores[:, labels]),
        },
        abs=1e-12,
    )


@pytest.mark.filterwarnings("error")
def test_what_nothing_defines_is_nan():
    found = evaluate(np.zeros((3, 2)), np.ones((3, 2)), np.zeros((3, 2)))
    assert found.pop("hamming_loss") == 0
    assert np.isnan(list(found.values())).all()


def test_bad_input_is_named():
    Y = np.eye(3)
    with pytest.raises(InputError, match=r"scores has \(3, 2\)"):
        evaluate(Y, Y[:, :2], Y)
    with pytest.raises(InputError, match=r"scores\[0, 1\] is NaN"):
        evaluate(Y, np.where(Y, 1, np.nan), Y)
    with pytest.raises(InputError, match=r"predictions\[0, 0\] is 0.5"):
        evaluate(Y, Y, Y / 2)
