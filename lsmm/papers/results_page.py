"""The manual's two pages of results, and the README's picture, from the stored reference."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined
from matplotlib.artist import Artist
from matplotlib.container import Container

from lsmm._support.files import ROOT, PathLike
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.claims import PUBLISHED_WINS, claim_findings, testable
from lsmm.papers.costs import upper_bounds
from lsmm.papers.reproduction import (
    AGREEMENT_HEADER,
    VERDICT_MARKS,
    agreement_counts,
    agreement_findings,
    compare_cells,
    is_of_lsmm,
    published,
)
from lsmm.papers.seeds import range_text, seed_finding, stored_claims, wavering_claims
from lsmm.registry import ENTRIES
from lsmm.reporting.canvas import COLORS, panels, save, style
from lsmm.reporting.scores import overall_means
from lsmm.reporting.study import MAIN_METRIC, PROPOSED, Study, read_study, significance_text
from lsmm.reporting.table import MISSING, Row, Table, number, ranked
from lsmm.study.results import read_table

TEMPLATES = ROOT / "workflow" / "report"
AUTO = "AutoLSMM"
_GRIDS = {"paper": "the paper's grid", "authors": "the authors' grid"}
_BASELINES = ["ML-KNN-LSMM-CL", "BR-KNN-LSMM-SE", "ML-KNN", "BR-KNN", "BR-KNN-Standardized"]
_BARS = {
    "BR-KNN": ("BR-KNN, Euclidean", "#C4C9D1"),
    "BR-KNN-LSMM-SE": ("BR-KNN with LSMM-SE", COLORS[5]),
    "Kernel-ridge": ("Kernel ridge", COLORS[4]),
    "SoftKNN-VoteLSMM": ("SoftKNN with VoteLSMM", COLORS[2]),
    AUTO: ("AutoLSMM", COLORS[0]),
}
_GROUP_WIDTH = 0.8


def results_page(reference: Path) -> str:
    study = read_study(reference)
    by_seed = stored_claims()
    by_grid = {"paper": study, "authors": read_study(reference / "authors-grid")}
    tables = [
        _agreement_table(by_grid),
        _lsmm_table(by_grid),
        _upper_bound_table(study, read_table(reference / "upper_bound.csv")),
        _wins_table(study, by_seed),
        _methods_table(study),
    ]
    return _filled(
        "results.md",
        {table.name: table.markdown() for table in tables},
        agreement=" ".join(agreement_findings(study)),
        claims=claim_findings(replace(study, plain_test=True)),
        seeds=" ".join([seed_finding(by_seed), *wavering_claims(by_seed)]),
        on_edge=study.search.query("chosen and method in @study.proposed")["edge"] != "",
        provenance=study.provenance,
        revised=any(fit.revision != ENTRIES[study.entry[fit.method]].revision for fit in study.fits.itertuples()),
    )


def hubness_page(tables: PathLike) -> str:
    """From the folder that holds the hubness report's tables."""
    return _filled("hubness-results.md", {file.stem: file.read_text("utf-8") for file in Path(tables).glob("*.md")})


def _filled(template: str, tables: Mapping[str, str], **values: object) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    texts = {name: text.rstrip() for name, text in tables.items()}
    return environment.from_string((TEMPLATES / template).read_text("utf-8")).render(tables=texts, **values)


def _lsmm_cells(study: Study) -> pd.DataFrame:
    cells = compare_cells(study)
    return cells[is_of_lsmm(study, cells)]


def _agreement_table(by_grid: dict[str, Study]) -> Table:
    study = by_grid["paper"]
    cells = compare_cells(study)
    others = cells.drop(_lsmm_cells(study).index)
    groups = {f"LSMM, on {_GRIDS[grid]}": _lsmm_cells(each) for grid, each in by_grid.items()}
    groups |= dict(list(others.groupby(others["method"].map(study.entry).map(study.entry_label), sort=False)))
    rows = [[name, *agreement_counts(part)] for name, part in groups.items()]
    caption = "Our scores against the published cells. LSMM's include its variants without the global map."
    return Table("agreement", caption, ["Method", *AGREEMENT_HEADER], rows)


def _lsmm_table(by_grid: dict[str, Study]) -> Table:
    cells = pd.concat(_lsmm_cells(each).assign(grid=grid) for grid, each in by_grid.items())
    rows: list[Row] = []
    for method, part in cells[cells["metric"] == MAIN_METRIC].groupby("method", sort=False):
        paper, authors = (part[part["grid"] == grid] for grid in _GRIDS)
        for title, ours in {by_grid["paper"].entry[method]: paper, "authors' grid": authors}.items():
            rows.append(
                [title, *(VERDICT_MARKS.get(each.verdict, "") + number(each.mean) for each in ours.itertuples())]
            )
        rows.append(["published", *map(number, paper["published_mean"])])
    caption = "Average precision of BR-KNN with LSMM. ▲ (▼) marks where ours is better (worse) than published."
    return Table("lsmm", caption, ["Learner", *by_grid["paper"].dataset_names], rows)


def _upper_bound_table(study: Study, points: pd.DataFrame) -> Table:
    """`points` holds the scores of every grid point on some of the study's folds."""
    bounds, cell = upper_bounds(points), ["metric", "method", "dataset"]
    searched = study.scores[study.scores["fold"].isin(points["fold"])].groupby(cell)["value"].mean()[MAIN_METRIC]
    theirs = published().set_index(cell)["mean"][MAIN_METRIC]
    rows = []
    for method, name in points[["method", "dataset"]].drop_duplicates().itertuples(index=False):
        values = [searched[method, name], *(bounds[method, grid, name] for grid in _GRIDS), theirs[method, name]]
        rows.append([name, study.entry[method], *map(number, values)])
    caption = (
        "Upper bounds, not results: BR-KNN's average precision at the grid point that is best on the test rows of the "
        f"first {points['fold'].nunique()} folds. The searched figure is ours on those folds."
    )
    header = ["Data set", "Learner", "Searched", *(f"Bound on {title}" for title in _GRIDS.values()), "Published"]
    return Table("upper_bound", caption, header, rows, text_columns=2)


def _wins_table(study: Study, by_seed: pd.DataFrame) -> Table:
    runs = dict(list(by_seed.groupby("claim")))
    columns = [(entry, classifier) for classifier in PUBLISHED_WINS for entry in PROPOSED]
    rows = []
    for rival in (study.entry_label[name] for name in testable(list(PUBLISHED_WINS["BR-KNN"]))):
        found = [runs[f"{entry} beats {rival}, with {classifier}"] for entry, classifier in columns]
        rows.append([rival, *(f"{range_text(each)}% ({each['published'].iloc[0]})" for each in found)])
    caption = (
        "The share of the 54 cases that LSMM wins significantly, as its range over the seeds, with the published share "
        "in brackets."
    )
    return Table("wins", caption, ["Against", *(f"{classifier}-{entry}" for entry, classifier in columns)], rows)


def _methods_table(study: Study) -> Table:
    shown = [method for method, entry in study.entry.items() if ENTRIES[entry].raw_features] + _BASELINES
    means = overall_means(study).loc[shown].sort_values(MAIN_METRIC, ascending=False)
    columns = [
        ranked(list(map(number, means[name])), list(means[name]), metric.higher_is_better)
        for name, metric in METRICS.items()
    ]
    tests = study.outcomes([AUTO], shown)
    outcomes = tests[tests["metric"] == MAIN_METRIC].groupby("against")["outcome"].agg(list)
    counts = [
        "/".join(str(outcomes[method].count(each)) for each in ("win", "tie", "loss")) if method != AUTO else MISSING
        for method in means.index
    ]
    rows = [list(row) for row in zip(means.index, *columns, counts, strict=True)]
    caption = (
        f"Means over the {len(study.dataset_names)} data sets. The last column counts those on which {AUTO}'s average "
        f"precision wins/ties/loses, by {significance_text(study)}."
    )
    return Table(
        "methods", caption, ["Method", *(each.heading for each in METRICS.values()), f"{AUTO} against it"], rows
    )


def write_headline(study: Study, folder: PathLike) -> None:
    """headline.png and headline.pdf."""
    names = study.dataset_names
    means = study.summary[study.summary["metric"] == MAIN_METRIC].pivot(
        index="dataset", columns="method", values="mean"
    )
    best, places = (
        published().query("metric == @MAIN_METRIC").groupby("dataset")["mean"].max()[names],
        np.arange(len(names)),
    )
    bars = {method: look for method, look in _BARS.items() if method in means}
    width = _GROUP_WIDTH / len(bars)
    with style():
        figure, (axes,) = panels(1, size=(8.6, 2.8))
        first = places - (_GROUP_WIDTH - width) / 2
        handles: list[Artist | Container] = [
            axes.bar(first + position * width, means.loc[names, method], width, label=title, color=ink)
            for position, (method, (title, ink)) in enumerate(bars.items())
        ]
        reach, title = _GROUP_WIDTH / 2, "Published: BR-KNN with the better LSMM"
        handles.append(axes.hlines(best, places - reach, places + reach, "black", label=title))
        axes.set_xticks(places, names)
        axes.set(ylabel="Average precision", ylim=(0, 1), xlim=(-0.55, len(names) - 0.45))
        axes.tick_params(length=0)
        axes.grid(axis="y")
        figure.legend(handles=handles, loc="outside upper center", ncols=3)
        save(figure, folder, "headline")
