"""Our means beside the cells that Mao, Hang and Zhang published in their Tables 2 to 4."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from lsmm._support.files import ROOT
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.which_study import paper_datasets
from lsmm.registry import ENTRIES
from lsmm.reporting.canvas import GREY, POINTS, Drawn, Look, legend, looks, panels
from lsmm.reporting.study import PROPOSED, Study, counted, parsed, protocol_text
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, mean_std, number
from lsmm.study.results import read_table

PAPER = "Mao, Hang and Zhang (IJCAI 2024)"
PUBLISHED = ROOT / "data" / "published.csv"
PUBLISHED_FOLDS = 10
ROUNDING_VARIANCE = 0.001**2 / 12  # the paper prints three decimals
AGREEMENT = 2  # standard errors, the one yardstick for agreement with the paper
VERDICTS = {"agrees": "", "better": "good", "worse": "bad"}
AGREEMENT_HEADER = ["Cells", "Agree", "Ours better", "Ours worse"]
VERDICT_MARKS = {"better": "▲ ", "worse": "▼ "}
_LAMBDAS = {"lambda1": "λ₁", "lambda2": "λ₂"}


@cache
def published() -> pd.DataFrame:
    return read_table(PUBLISHED)


def compare_cells(study: Study) -> pd.DataFrame:
    """A row for each published cell that the study has a value for, in the study's order."""
    theirs = published().rename(columns={"mean": "published_mean", "std": "published_std", "table": "published_table"})
    ours = study.summary[
        study.summary["dataset"].isin(paper_datasets(study)) & ~study.summary["method"].isin(study.own)
    ]
    cells = ours.dropna(subset="mean").merge(theirs, on=["dataset", "method", "metric"])
    folds = cells["folds"] / study.design.repeats  # repeats bring no new rows
    variance = cells["std"] ** 2 / folds + cells["published_std"] ** 2 / PUBLISHED_FOLDS + ROUNDING_VARIANCE
    difference = cells["mean"] - cells["published_mean"]
    errors = difference / np.sqrt(variance)
    better = (difference > 0) == cells["metric"].map(lambda metric: METRICS[metric].higher_is_better)
    verdict = np.select([errors.isna(), errors.abs() <= AGREEMENT, better], ["", "agrees", "better"], "worse")
    cells = study.with_remarks(cells.assign(difference=difference, standard_errors=errors, verdict=verdict))
    order = {"dataset": study.dataset_names, "metric": list(METRICS), "method": list(study.entry)}
    return cells.sort_values(list(order), key=lambda column: column.map(order[column.name].index))


def is_of_lsmm(study: Study, cells: pd.DataFrame) -> pd.Series:
    """Which of the cells are those of LSMM or of its variants without the global map."""
    return cells["method"].isin([method for method, entry in study.entry.items() if entry.startswith(tuple(PROPOSED))])


def cell_table(study: Study, cells: pd.DataFrame) -> Table:
    rows: list[Row] = []
    for (dataset, metric), part in cells.groupby(["dataset", "metric"], sort=False):
        rows.append(Band(f"{dataset}, {METRICS[metric].heading}"))
        rows += [
            [
                study.label[cell.method],
                mean_std(cell.mean, cell.std),
                mean_std(cell.published_mean, cell.published_std),
                number(cell.difference, signed=True),
                number(cell.standard_errors, 1, signed=True),
                Cell(cell.verdict or MISSING, tone=VERDICTS.get(cell.verdict, "")),
            ]
            for cell in part.itertuples()
        ]
    caption = (
        f"Our scores beside those published by {PAPER}, as mean ± standard deviation. The two agree if their "
        f"difference is within {AGREEMENT} standard errors (SE). Otherwise the verdict says whether ours is better or "
        "worse."
    )
    header = ["Method", "Ours", "Published", "Difference", "Difference in SE", "Verdict"]
    return Table("reproduction", " ".join([caption, *departures(study)]), header, rows, data=cells)


def agreement_counts(cells: pd.DataFrame) -> list[str]:
    """The cells of a table's row under AGREEMENT_HEADER."""
    verdicts = [(cells["verdict"] == each).sum() for each in VERDICTS]
    return [str(count) for count in (len(cells), *verdicts)]


def agreement_table(study: Study, cells: pd.DataFrame) -> Table:
    rows: list[Row] = []
    entries = cells["method"].map(study.entry).map(study.entry_label)
    for title, keys in (("By data set", cells["dataset"]), ("By learner or classifier", entries)):
        rows.append(Band(title))
        rows += [[name, *agreement_counts(part)] for name, part in cells.groupby(keys, sort=False)]
    rows += [Band("In all"), ["All", *agreement_counts(cells)]]
    start = (
        "Our scores against the published cells. A cell is one method's mean score on one data set and metric. The "
        f"two agree if their difference is within {AGREEMENT} standard errors."
    )
    caption = " ".join([start, *subset_note(study), *departures(study)])
    return Table("reproduction_counts", caption, ["Group", *AGREEMENT_HEADER], rows)


def agreement_findings(study: Study) -> list[str]:
    """A sentence for LSMM and one for its rivals, whose sum would hide how LSMM itself fares."""
    cells = compare_cells(study)
    of_lsmm = is_of_lsmm(study, cells)
    findings = []
    for whose, part in {"LSMM's": cells[of_lsmm], "the rivals'": cells[~of_lsmm]}.items():
        if len(part):
            _, agree, better, worse = agreement_counts(part)
            findings.append(
                f"Of {whose} {counted(len(part), 'published score')}, {agree} agree with ours within {AGREEMENT} "
                f"standard errors. Ours is better in {better} and worse in {worse}."
            )
    return findings


def reproduction_figure(study: Study) -> Drawn:
    cells = compare_cells(study)
    if cells.empty:
        return
    by_dataset = {name: each | POINTS for name, each in looks(list(cells["dataset"].unique())).items()}
    metrics = [metric for metric in METRICS if (cells["metric"] == metric).any()]
    figure, all_axes = panels(len(metrics), size=(3.1, 3.0))
    for axes, metric in zip(all_axes, metrics, strict=True):
        part = cells[cells["metric"] == metric]
        for dataset, each in part.groupby("dataset", sort=False):
            agrees = each["verdict"] == "agrees"
            for points, fill in ((each[agrees], "full"), (each[~agrees], "none")):
                axes.plot(points["published_mean"], points["mean"], ms=4.5, fillstyle=fill, **by_dataset[dataset])
        limits = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
        axes.plot(limits, limits, color=GREY, linewidth=0.8, zorder=1)
        axes.set(title=METRICS[metric].heading, xlabel="Published", ylabel="Ours", xlim=limits, ylim=limits)
        axes.locator_params(nbins=5)
    hollow = POINTS | Look(color=GREY, marker="o", fillstyle="none")
    legend(figure, by_dataset | {"Hollow: does not agree": hollow, "Equality": Look(color=GREY, linewidth=0.8)})
    caption = (
        "Our mean against the published mean, with one point per method and data set. "
        f"A point is filled if the two agree within {AGREEMENT} standard errors."
    )
    yield "reproduction", figure, " ".join([caption, *departures(study)])


def subset_note(study: Study) -> list[str]:
    """Empty if the study has every published cell."""
    cells, ours, theirs = len(compare_cells(study)), len(paper_datasets(study)), published()["dataset"].nunique()
    datasets = f"all {theirs} data sets but only" if ours == theirs else f"{ours} of its {theirs} data sets and"
    note = (
        f"This study is a subset of the paper's, with {datasets} {cells} of its {len(published())} published cells. "
        "The counts apply to that subset alone."
    )
    return [note] if cells < len(published()) else []


def departures(study: Study) -> list[str]:
    """Where the study's tables show that it did not follow the paper's protocol."""
    found = []
    if study.folds != PUBLISHED_FOLDS or study.design.repeats > 1 or study.design.nested:
        found.append(
            f"This study scores the methods {protocol_text(study)}, whereas the paper uses a single "
            f"{PUBLISHED_FOLDS}-fold cross-validation."
        )
    tried = study.search[study.search["method"].isin(study.proposed)].groupby(["dataset", "method"]).size()
    if study.proposed and not (tried > 1).any():
        found.append("LSMM ran at fixed settings here, whereas the paper searches for them.")
    elif others := _other_lambdas(study):
        papers = ENTRIES[PROPOSED[0]].grid
        grids = [
            f"{_LAMBDAS[name]} takes {_values(values)} where the paper has {_values(papers[name])}"
            for name, values in others.items()
        ]
        found.append(f"This study's grid for LSMM is not the one in the paper's text: {'; '.join(grids)}.")
    return found


def _other_lambdas(study: Study) -> dict[str, list[float]]:
    """Each lambda's values, from the searches on the paper's data sets that tried other values than the paper's."""
    tried = pd.concat(table[["dataset", "method", "settings"]] for table in (study.search, study.fits))
    tried = tried[tried["method"].isin(study.proposed) & tried["dataset"].isin(paper_datasets(study))]
    others: dict[str, set[float]] = {name: set() for name in _LAMBDAS}
    for (_, method), settings in tried.groupby(["dataset", "method"])["settings"]:
        points = pd.DataFrame(map(parsed, settings))
        for name, papers in ENTRIES[study.entry[method]].grid.items():
            if name in points and set(points[name]) != set(papers):
                others[name].update(points[name])
    return {name: sorted(values) for name, values in others.items() if values}


def _values(values: Iterable[object]) -> str:
    return "{" + ", ".join(f"{value:g}" for value in values) + "}"
