import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import FunctionTransformer

from lsmm import BRKNN, LSMM
from lsmm.errors import InputError
from lsmm.neighbors.spaces import Space
from lsmm.reporting.label_picture import plot_label

X = np.random.default_rng(0).normal(size=(150, 5))
Y = X[:, :2] > 0.5


class TwoMaps:
    """For label 1, positive rows are measured by feature 1 stretched threefold, and the others by features 1 and 2."""

    def spaces(self, X, Y):
        maps = [lambda rows: rows[:, 1:3], lambda rows: 3 * rows[:, 1:2]]
        return [Space([0]), Space([1], maps, parts=Y[:, 1].astype(int))]


def bars(figure):
    axes = figure.axes[2]
    names = [label.get_text() for label in axes.get_yticklabels()]
    return [dict(zip(names, each.datavalues, strict=True)) for each in axes.containers]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_shares_are_those_of_the_maps_weighted_by_their_rows(form):
    before, after = bars(plot_label(TwoMaps(), form(X), Y, 1))
    weights = np.array([0, 1 + 8 * Y[:, 1].mean(), 1 - Y[:, 1].mean(), 0, 0]) * X.var(axis=0)
    assert next(iter(after)) == "1"
    assert [after[str(feature)] for feature in range(5)] == pytest.approx(weights / weights.sum())
    assert [before[str(feature)] for feature in range(5)] == pytest.approx(X.var(axis=0) / X.var(axis=0).sum())


def test_the_share_of_positive_neighbours_is_counted_before_and_after():
    frame, labels = pd.DataFrame(X, columns=list("ab$de")), pd.DataFrame(Y, columns=["x", "y"])
    figure = plot_label(FunctionTransformer(lambda rows: rows[:, :1]), frame, labels, "x")
    for axes, points in zip(figure.axes, (X, X[:, :1]), strict=False):
        nearest = np.argsort(((points[Y[:, 0], None] - points) ** 2).sum(axis=2))[:, 1:11]
        assert axes.get_xlabel().endswith(f" {Y[nearest, 0].mean():.0%}")
        assert len(axes.collections[1].get_offsets()) == Y[:, 0].sum()
    assert bars(figure)[1]["a"] == 1


def test_bad_input_is_named():
    with pytest.raises(InputError, match=r"no label 2\. Give a number from 0 to 1"):
        plot_label(TwoMaps(), X, Y, 2)
    with pytest.raises(InputError, match="there are 2 names"):
        plot_label(TwoMaps(), X, Y, 0, ["a", "b"])
    with pytest.raises(InputError, match="fewer than two positive rows"):
        plot_label(TwoMaps(), X, 0 * Y, 0)
    with pytest.raises(InputError, match="pass its metric_"):
        plot_label(BRKNN(), X, Y, 0)
    with pytest.raises(NotFittedError):
        plot_label(LSMM(), X, Y, 0)
