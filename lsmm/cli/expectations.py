"""The tables of what to expect of a model, which `lsmm fit` and `lsmm describe` print."""

import math

import numpy as np

from lsmm.cli.messages import with_flags
from lsmm.cli.outputs import aligned
from lsmm.datasets.messages import listed
from lsmm.evaluation.expectations import Estimate
from lsmm.model.expectations import ByLabel, Expectations, expectations
from lsmm.model.named_model import NamedModel
from lsmm.model.scorecard import figure

_MOST_LABELS = 60


def expectation_lines(
    model: NamedModel, also: str | None = None, all_labels: bool = False, is_saved: bool = True
) -> list[str]:
    expected = expectations(model, also)
    if expected is None:
        return ["To estimate the precision and recall under each --threshold, fit with --folds 5."]
    if expected.doubt:
        return [with_flags(f"What to expect on new rows cannot be estimated: {expected.doubt}")]
    if not expected.n_rows:
        return ["What to expect on new rows cannot be estimated: no held-out row has a known label."]
    if not is_saved:
        return _rule_lines(expected._replace(saved=None))
    by_label = _label_lines(model, expected.by_label, all_labels) if expected.by_label else []
    return [*by_label, *_rule_lines(expected)]


def _rule_lines(expected: Expectations) -> list[str]:
    rows = [["--threshold", "Precision", "Recall", "Micro-F1", "Macro-F1", "Untagged rows", ""]]
    for name, found in expected.by_rule.items():
        cells = [found, "", "", "", ""] if isinstance(found, str) else _cells(found)
        rows.append([name, *cells, "saved" if name == expected.saved else ""])
    source = "{:,} validation rows" if expected.is_validation else "the held-out scores of {:,} training rows"
    return [
        f"What to expect on new rows, with 90% intervals, estimated from {source.format(expected.n_rows)}:",
        "",
        *aligned(rows),
    ]


def _cells(found: Estimate) -> list[str]:
    cells = []
    for name, value, low, high in zip(found.value._fields, *found, strict=True):
        if math.isnan(value):
            cells.append("-")
        elif name == "untagged":
            cells.append(f"{value:.1%} ({100 * low:.0f}-{high:.0%})")
        else:
            cells.append(f"{value:.3f} ({low:.2f}-{high:.2f})")
    return cells


def _label_lines(model: NamedModel, found: ByLabel, all_labels: bool) -> list[str]:
    """The labels that were given a rule by name come first, and then the commonest."""
    names, rules, scores = model.shown_labels, model.rule.rules, found.scores
    is_unnamed = np.array([name not in rules.by_label for name in model.label_names])
    order = np.lexsort((-scores.positives, is_unnamed))
    order = order[~np.isnan(model.rule.thresholds[order])]
    shown = order if all_labels else order[: max(_MOST_LABELS, len(rules.by_label))]
    rows = [["Label", "Known rows", "With it", "Precision", "Recall", "Rule" if rules.by_label else ""]]
    for label in shown:
        counts = (f"{each[label]:,}" for each in (found.known, scores.positives))
        rule = str(rules.deciding(model.label_names[label])) if rules.by_label else ""
        rows.append([names[label], *counts, figure(scores.precision[label]), figure(scores.recall[label]), rule])
    lines = [
        "Each label under the saved rule, on the rows that the estimates rest on:",
        "",
        *aligned(rows, range(1, 5)),
    ]
    if rest := len(order) - len(shown):
        lines.append(f"`lsmm describe MODEL` shows the other {rest:,} labels too.")
    remarks = {
        f"Never predicted, as too few rows support {rules.own('*')}": found.barred,
        "Hardly ever predicted": found.hardly_predicted,
        "Known on no fair sample of the rows, so that the figures may be far off": found.unfairly_known,
    }
    limit = len(names) if all_labels else _MOST_LABELS
    said = [f"{what}: {listed((names[each] for each in labels), limit)}." for what, labels in remarks.items() if labels]
    return [*lines, *([""] if said else []), *said, ""]
