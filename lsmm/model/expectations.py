"""What to expect of a model on new rows, under its own rule and the usual ones. It all follows from the evidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Floats, Indices
from lsmm.evaluation.expectations import Estimate, estimate, expected_decisions
from lsmm.evaluation.fold import narrowed
from lsmm.evaluation.measures import LabelScores, label_scores
from lsmm.evaluation.rules import OutOfReachError, Rules, parse_rule
from lsmm.evaluation.thresholds import Decisions, choose_thresholds
from lsmm.evaluation.unknown_cells import unfairly_known
from lsmm.model.named_model import NamedModel

_USUAL_RULES = ("hamming_loss", "micro_f1", "macro_f1", "precision=0.8", "precision=0.9", "recall=0.9")
OWN_RULES = "each label's own"
# A label is hardly ever predicted if it is on fewer rows than this share of those that have it.
_HARDLY_EVER = 0.05


class ByLabel(NamedTuple):
    known: Indices  # the rows on which each label is known
    scores: LabelScores
    barred: list[int]  # those that cannot support the rule of `*`
    hardly_predicted: list[int]
    unfairly_known: list[int]


class Expectations(NamedTuple):
    n_rows: int
    is_validation: bool
    doubt: str | None
    by_rule: dict[str, Estimate | str]  # a text says why there is no estimate
    saved: str | None  # the line of the model's own rule
    by_label: ByLabel | None  # under that rule, unless the classifier decides


def expectations(model: NamedModel, also: str | None = None) -> Expectations | None:
    """None if the model has no evidence at hand. `also` is a further rule to judge."""
    if not model.has_evidence:
        return None
    evidence = model.evidence()
    names = model.label_names
    saved = OWN_RULES if model.rule.label_thresholds else model.threshold
    by_rule: dict[str, Estimate | str] = {}
    by_label = None
    for name in dict.fromkeys(filter(None, [*_USUAL_RULES, also, saved])):
        rules = model.rule.rules if name == saved else Rules(parse_rule(name))
        try:
            thresholds = model.rule.thresholds if name == saved else choose_thresholds(rules, names, evidence)
        except OutOfReachError as refusal:
            by_rule[name] = refusal.verdict
            continue
        decisions = expected_decisions(rules, names, thresholds, evidence)
        # The labels that are left to the classifier cannot be judged from its scores.
        Y = np.where(np.isnan(thresholds), np.nan, evidence.Y) if np.isnan(thresholds).any() else evidence.Y
        by_rule[name] = estimate(decisions, Y, evidence.group_numbers)
        if name == saved:
            by_label = _by_label(narrowed(Y), evidence.scores, decisions, barred=thresholds == np.inf)
    is_validation = model.record is not None and model.record.is_validation
    return Expectations(len(evidence.Y), is_validation, evidence.doubt, by_rule, saved, by_label)


def _by_label(Y: np.ndarray, held_out: Floats, decisions: Decisions, barred: NDArray[np.bool_]) -> ByLabel:
    scores = label_scores(Y, held_out.astype(np.float64), decisions.astype(np.int8))
    predicted = scores.true_positives + scores.false_positives
    hardly = ~barred & (scores.positives > 0) & (predicted < _HARDLY_EVER * scores.positives)
    return ByLabel(
        known=np.count_nonzero(~np.isnan(Y), axis=0),
        scores=scores,
        barred=np.flatnonzero(barred).tolist(),
        hardly_predicted=np.flatnonzero(hardly).tolist(),
        unfairly_known=unfairly_known(held_out, decisions, Y).tolist(),
    )
