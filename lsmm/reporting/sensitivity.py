"""LSMM's scores over its grid of lambdas, for Figure 1 and for the claim about it."""

from dataclasses import dataclass

import pandas as pd

from lsmm.reporting.study import Study, parsed

LAMBDAS = ["lambda1", "lambda2"]
AT_DEFAULT = -1.0  # stands for a lambda that the study does not set
PAPER_METHOD = "BR-KNN-LSMM-SE"


@dataclass(frozen=True)
class Sensitivity:
    method: str
    on_folds: bool  # or else on the hold-out rows
    grids: dict[str, pd.DataFrame]  # for each data set the main metric, lambda1 x lambda2
    chosen: dict[str, tuple[float, float]]
    other_settings: bool  # whether more than the lambdas varied, and was averaged over


def find_sensitivity(study: Study) -> Sensitivity | None:
    """The paper's method if it has a grid, or else the first of LSMM's that has; folds before the hold-out."""
    for source in (study.sensitivity, study.search):
        for method in sorted(study.proposed, key=lambda name: name != PAPER_METHOD):
            points = _points(source, method).dropna(subset=study.main_metric)
            grids = {
                dataset: part.pivot_table(index="lambda1", columns="lambda2", values=study.main_metric)
                for dataset, part in points.groupby("dataset")
            }
            grids = {name: grids[name] for name in study.dataset_names if name in grids and grids[name].size > 1}
            if grids:
                searched = _points(study.search[study.search["chosen"].astype(bool)], method)
                # Searches inside the folds may disagree, and then there is no one choice to show.
                searched = searched.drop_duplicates(["dataset", *LAMBDAS]).drop_duplicates("dataset", keep=False)
                chosen = {row.dataset: (row.lambda1, row.lambda2) for row in searched.itertuples()}
                others = points.groupby(["dataset", *LAMBDAS])["settings"].nunique().max() > 1
                return Sensitivity(method, source is study.sensitivity, grids, chosen, bool(others))
    return None


def _points(source: pd.DataFrame, method: str) -> pd.DataFrame:
    """The method's rows with a column for each lambda."""
    rows = source[source["method"] == method]
    settings = [parsed(text) for text in rows["settings"]]
    return rows.assign(**{name: [each.get(name, AT_DEFAULT) for each in settings] for name in LAMBDAS}).astype(
        dict.fromkeys(LAMBDAS, float)
    )
