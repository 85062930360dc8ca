import numpy as np
from sklearn.datasets import load_digits

from lsmm.datasets import digits


def test_a_pair_shows_two_images_of_its_own_and_is_labelled_with_their_digits(monkeypatch):
    marked = load_digits()
    marked.data = np.eye(len(marked.target))  # each image has a pixel that no other has
    marked.feature_names = [f"image {number}" for number in range(len(marked.target))]
    monkeypatch.setattr(digits, "load_digits", lambda: marked)
    pairs = digits.digit_pairs()
    assert pairs.Y.shape == (898, 10)
    assert (pairs.X.sum(axis=1) == 2).all() and pairs.X.sum(axis=0).max() == 1
    for shown, labels in zip(pairs.X, pairs.Y, strict=True):
        assert set(marked.target[shown == 1]) == set(np.flatnonzero(labels))
