"""The built-in metrics' names, titles and directions. Planning reads them, so nothing here loads NumPy."""

import re
from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    higher_is_better: bool

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.higher_is_better else '↓'}"

    @property
    def sign(self) -> int:
        """Turns a score into one of which more is better."""
        return 1 if self.higher_is_better else -1


# The paper's six, in its order. By default, their mean rank chooses among settings.
METRICS = {
    "hamming_loss": Metric("Hamming loss", False),
    "ranking_loss": Metric("Ranking loss", False),
    "coverage": Metric("Coverage", False),
    "average_precision": Metric("Average precision", True),
    "macro_f1": Metric("Macro-F1", True),
    "macro_auc": Metric("Macro-AUC", True),
}
MEAN_RANK = "mean_rank"
_FURTHER = {
    "micro_f1": Metric("Micro-F1", True),
    "example_f1": Metric("Example-F1", True),
    "subset_accuracy": Metric("Subset accuracy", True),
    "one_error": Metric("One-error", False),
    "brier": Metric("Brier score", False),
}
_TITLES_AT_K = {"precision": "Precision", "ndcg": "nDCG"}
# Any K is allowed. These are the usual ones; nDCG at 1 is precision at 1.
BUILT_IN = (*METRICS, *_FURTHER, "precision_at_1", "precision_at_3", "precision_at_5", "ndcg_at_3", "ndcg_at_5")


def at_k(name: str) -> tuple[str, int] | None:
    """("ndcg", 5) for "ndcg_at_5", and None for a name of another form."""
    found = re.fullmatch(r"(precision|ndcg)_at_([1-9][0-9]{0,8})", name)
    return (found[1], int(found[2])) if found else None


def built_in_metric(name: str) -> Metric | None:
    if found := at_k(name):
        kind, k = found
        return Metric(f"{_TITLES_AT_K[kind]}@{k}", True)
    return METRICS.get(name) or _FURTHER.get(name)
