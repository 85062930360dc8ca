"""The LSMM paper's Tables 2 to 4, in its layout and order, with our figure and the published one in each cell."""

from dataclasses import replace

import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.claims import RIVAL_CLASSIFIERS, RIVAL_LEARNERS, degenerate_variant_note
from lsmm.papers.reproduction import AGREEMENT, VERDICT_MARKS, VERDICTS, compare_cells, departures, published
from lsmm.reporting.scores import MARKS, Comparison, ScoreCells
from lsmm.reporting.study import ABLATED, MAIN_METRIC, PROPOSED, Study, scores_text, significance_text
from lsmm.reporting.table import Band, Cell, Row, Table, mean_std

TITLES = {
    "table2": "Table 2: BR-KNN and ML-KNN under each distance",
    "table3": "Table 3: LSMM against the stand-alone classifiers",
    "table4": "Table 4: LSMM with and without its global map",
}
_CLASSIFIERS = ["BR-KNN", "ML-KNN"]
_LOSSES = ["hamming_loss", "ranking_loss"]
_CELL = ["dataset", "metric", "method"]


class _PairedCells:
    """Ours, with the published one beneath, for those of a table's methods and data sets that the study has."""

    def __init__(self, study: Study, name: str, groups: list[list[str]], tested_by: dict[str, str]) -> None:
        kept = [[method for method in group if method in study.entry] for group in groups]
        self.groups = {group[0]: group for group in kept if group}
        self.datasets = [name for name in published()["dataset"].unique() if name in study.dataset_names]
        self.ours = ScoreCells(study, Comparison(name, "", self.groups, tested_by, is_ablation=bool(tested_by)))
        self.compared = compare_cells(study).set_index(_CELL)[["published_mean", "published_std", "verdict"]]
        self.by_cell = self.compared.to_dict("index")

    def cells(self, dataset: str, metric: str) -> list[Cell]:
        """One for each method, ranked within its group."""
        return [
            self._with_published(cell, (dataset, metric, method))
            for group in self.groups.values()
            for method, cell in zip(group, self.ours.column(dataset, metric, group), strict=True)
        ]

    def _with_published(self, cell: Cell, key: tuple[str, str, str]) -> Cell:
        if (found := self.by_cell.get(key)) is None:
            return cell
        ours = VERDICT_MARKS.get(found["verdict"], "") + cell.text
        theirs = f"({mean_std(found['published_mean'], found['published_std'])})"
        return replace(cell, text=ours, beneath=theirs, tone=VERDICTS.get(found["verdict"], ""))

    @property
    def methods(self) -> list[str]:
        return [method for group in self.groups.values() for method in group]

    def data(self) -> pd.DataFrame:
        """For the CSV file, which has the metrics that the paper does not print too."""
        return self.ours.data(list(self.ours.metrics)).join(self.compared, _CELL)


def paper_tables(study: Study) -> list[Table | None]:
    learners = ["", *(f"-{name}" for name in (*RIVAL_LEARNERS, *PROPOSED))]
    distances = [[classifier + learner for learner in learners] for classifier in _CLASSIFIERS]
    with_lsmm = [f"{classifier}-{entry}" for classifier in _CLASSIFIERS for entry in PROPOSED]
    return [
        _losses_table(study, "table2", distances),
        _losses_table(study, "table3", [RIVAL_CLASSIFIERS + with_lsmm]),
        _ablation_table(study),
    ]


def _losses_table(study: Study, name: str, groups: list[list[str]]) -> Table | None:
    paired = _PairedCells(study, name, groups, {})
    if not paired.methods:
        return None
    rows: list[Row] = []
    for metric in _LOSSES:
        lines = zip(*(paired.cells(dataset, metric) for dataset in paired.datasets), strict=True)
        rows.append(Band(METRICS[metric].heading))
        rows += [[study.label[method], *line] for method, line in zip(paired.methods, lines, strict=True)]
    marks = f"{MARKS}, among our figures{' for each classifier' if len(paired.groups) > 1 else ''}."
    return Table(name, _caption(study, marks), ["Method", *paired.datasets], rows, data=paired.data())


def _ablation_table(study: Study) -> Table | None:
    full_methods = {f"BR-KNN-{entry}{ABLATED}": f"BR-KNN-{entry}" for entry in PROPOSED}
    paired = _PairedCells(study, "table4", [[full, variant] for variant, full in full_methods.items()], full_methods)
    if not paired.methods:
        return None
    rows: list[Row] = [Band(f"{METRICS[MAIN_METRIC].heading} of BR-KNN")]
    rows += [[dataset, *paired.cells(dataset, MAIN_METRIC)] for dataset in paired.datasets]
    marks = (
        f"Of our figures, the better of each pair is in bold, and • (◦) marks where the full method is significantly "
        f"better (worse) than its {ABLATED} variant, by {significance_text(study)}. {degenerate_variant_note(study)}"
    )
    header = ["Data set", *(study.entry[method] for method in paired.methods)]
    return Table("table4", _caption(study, marks.strip()), header, rows, data=paired.data())


def _caption(study: Study, marks: str) -> str:
    start = (
        f"Each cell has our {scores_text(study)}, and then the published one in brackets. ▲ (▼) marks where ours is "
        f"better (worse) by over {AGREEMENT} standard errors."
    )
    return " ".join([start, marks, *departures(study)])
