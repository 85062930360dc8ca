"""The probability that a row's whole set of tags is right.

The product of the decisions' probabilities ranks the rows well, but takes the labels for independent and the scores
for probabilities. So a logistic regression on the model's evidence turns it into the share of rows that are right.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from lsmm._support.arrays import Floats, Matrix
from lsmm.evaluation.thresholds import Decisions, Evidence
from lsmm.model.decisions import Decider

_SUREST = 1e-4  # a vote of ten rows may be unanimous, but is not certain
_LEAST_PRODUCT = 1e-9
_PULL_TO_PRODUCT = 1.0


class Confidence(NamedTuple):
    are_probabilities: bool
    intercept: float = 0.0
    slope: float = 1.0

    @classmethod
    def fitted(cls, evidence: Evidence, decider: Decider, are_probabilities: bool) -> "Confidence":
        """On the rows with every label known. Without any, it stays the product."""
        plain = cls(are_probabilities)
        rows = evidence.of_rows(np.count_nonzero(np.isnan(evidence.Y), axis=1) == 0)
        if not len(rows.Y) or evidence.doubt:
            return plain
        nothing = np.zeros(len(rows.Y), bool)
        blank = nothing if rows.blank is None else rows.blank
        scores = rows.scores.astype(np.float64)
        decisions = decider.decide(scores, scores > (0.5 if are_probabilities else 0), blank, nothing)
        logits = plain._logits(scores, decisions)
        signs = np.where((decisions == rows.Y).all(axis=1), 1, -1)

        def loss(weights: Matrix) -> float:
            losses = np.logaddexp(0, -signs * (weights[0] + weights[1] * logits))
            return float(losses.sum() + _PULL_TO_PRODUCT * np.square(weights - [0, 1]).sum())

        intercept, slope = minimize(loss, [0.0, 1.0], bounds=[(None, None), (0, None)]).x.tolist()
        return cls(are_probabilities, intercept, slope)

    def of(self, scores: Floats, decisions: Decisions) -> Matrix:
        return expit(self.intercept + self.slope * self._logits(scores, decisions))

    def _logits(self, scores: Floats, decisions: Decisions) -> Matrix:
        probabilities = scores if self.are_probabilities else expit(scores)
        right = np.maximum(np.where(decisions, probabilities, 1 - probabilities), _SUREST)
        return logit(np.clip(right.prod(axis=1), _LEAST_PRODUCT, 1 - _SUREST))
