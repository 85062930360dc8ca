"""Scores of training rows as if they were new. Thresholds and the search for wrong tags are functions of these."""

from typing import NamedTuple

from lsmm._support.arrays import Indices, Matrix


class HeldOut(NamedTuple):
    """`scores[i]` holds the score of each label for the training row `rows[i]`."""

    rows: Indices
    scores: Matrix
