"""The metrics' keys, titles and directions, in the order of the paper."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    higher_is_better: bool

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.higher_is_better else '↓'}"


METRICS = {
    "hamming_loss": Metric("Hamming loss", False),
    "ranking_loss": Metric("Ranking loss", False),
    "coverage": Metric("Coverage", False),
    "average_precision": Metric("Average precision", True),
    "macro_f1": Metric("Macro-F1", True),
    "macro_auc": Metric("Macro-AUC", True),
}
