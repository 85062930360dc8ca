"""The report's sections on the corpora: classification, and common terms."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lsmm.experiments.hubness.corpora import SOURCES
from lsmm.experiments.hubness.settings import BETAS, TITLES, K
from lsmm.reporting.canvas import COLORS, GREY, panels, save
from lsmm.reporting.page import Block, Folded, Picture, Section
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, number, ranked

_DIGITS = {"skewness": 2, "accuracy": 3}
_ENDS = ["cosine", "commute_time", "centered"]
_N_EXAMPLES = 10
_LOOKS: dict[str, dict[str, Any]] = {
    "Measured": {"color": COLORS[0], "marker": "o"},
    "Published": {"color": GREY, "marker": "s", "markersize": 7, "fillstyle": "none", "linestyle": ":"},
}


def documents_section(results: pd.DataFrame, published: pd.DataFrame, figures: Path) -> Section:
    main = results[results["stop_words"] != "kept"]
    published = published[published["corpus"].isin(main["corpus"])]
    blocks: list[Block] = [
        f"Each document takes the majority class of its {K} most similar others, by tf-idf rows of unit length "
        "without stop words. The idf, the centroid and the graph come from all documents, without their classes. "
        "The slides do not give their preprocessing, so their figures are a guide and not a target.",
        _sizes(main, published),
        _scores(main, published),
        Picture(
            save(_sweep(main, published), figures, "documents"),
            "From cosine through the regularised Laplacian kernel at each β to commute time, and centred cosine.",
        ),
    ]
    if (results["stop_words"] == "kept").any():
        blocks.append(_stop_words(results))
    return Section("Document classification", [*blocks, Folded("All measures of hubness", [_measures(main)])])


def _sizes(main: pd.DataFrame, published: pd.DataFrame) -> Table:
    rows = []
    for name, ours in main.groupby("corpus", sort=False).first().iterrows():
        columns = ["documents", "terms", "classes"]
        theirs = published.loc[published["corpus"] == name, columns]
        cited = " / ".join(map(str, theirs.iloc[0])) if len(theirs) else MISSING
        rows.append([SOURCES[name].title, ours["stop_words"], *map(str, ours[[*columns, "components"]]), cited])
    header = ["Corpus", "Stop words", "Documents", "Terms", "Classes", "Components", "Published sizes"]
    return Table("corpora", "The corpora, and the connected components of their graphs.", header, rows, text_columns=2)


def _scores(main: pd.DataFrame, published: pd.DataFrame) -> Table:
    header, columns = ["Similarity"], []
    for name, ours in main.groupby("corpus", sort=False):
        theirs = published[published["corpus"] == name]
        for title, results in {SOURCES[name].title: ours, f"{SOURCES[name].title}, published": theirs}.items():
            if len(results):
                header.append(title)
                columns.append(results.set_index("measure").loc[list(TITLES)])
    rows: list[Row] = []
    for score, digits in _DIGITS.items():
        cells = [_best_in_bold(column[score], score == "accuracy", digits) for column in columns]
        rows.append(Band(f"Skewness of N{K}" if score == "skewness" else "Accuracy"))
        rows += [list(row) for row in zip(TITLES.values(), *cells, strict=True)]
    cited = published[["corpus", "measure", *_DIGITS]]
    data = main.merge(cited, how="left", on=["corpus", "measure"], suffixes=("", "_published"))
    caption = "Hubness and leave-one-out accuracy, the best in bold. Published figures are from Suzuki's slides."
    return Table("documents", caption, header, rows, data=data)


def _best_in_bold(values: pd.Series, higher_is_better: bool, digits: int) -> list[Cell]:
    cells = ranked([number(value, digits) for value in values], list(values), higher_is_better, digits)
    return [Cell(cell.text, cell.bold) for cell in cells]


def _stop_words(results: pd.DataFrame) -> Table:
    shown = results[(results["stop_words"] != "as given") & results["measure"].isin(_ENDS)]
    rows = []
    for (name, stop_words), each in shown.groupby(["corpus", "stop_words"], sort=False):
        by_measure = each.set_index("measure").loc[_ENDS]
        pairs = (f"{number(row.skewness, 2)} / {number(row.accuracy)}" for row in by_measure.itertuples())
        rows.append([SOURCES[name].title, stop_words, *pairs])
    header = ["Corpus", "Stop words", *(TITLES[measure] for measure in _ENDS)]
    return Table("stop_words", "The effect of stop words, as skewness / accuracy.", header, rows, 2, shown)


def _measures(main: pd.DataFrame) -> Table:
    digits = {"largest_occurrence": 0, "hubs": 0, "antihubs": 0, "centroid_correlation": 2, "wrong_label_share": 3}
    rows: list[Row] = []
    for name, results in main.groupby("corpus", sort=False):
        rows.append(Band(SOURCES[name].title))
        rows += [
            [TITLES[row["measure"]], *(number(row[c], n) for c, n in digits.items())] for _, row in results.iterrows()
        ]
    caption = (
        f"Hubs have N{K} above {2 * K} and anti-hubs 0. The correlation is Spearman's, of N{K} with a document's "
        "mean cosine to all. The last column is the share of neighbours from another class."
    )
    header = ["Similarity", f"Largest N{K}", "Hubs", "Anti-hubs", "Correlation", "Wrong class"]
    return Table("document_hubs", caption, header, rows, data=main)


def _sweep(main: pd.DataFrame, published: pd.DataFrame) -> Figure:
    names = list(main["corpus"].unique())
    figure, axes = panels(2 * len(names), columns=len(names), size=(3.4 if len(names) > 1 else 5, 2.7))
    ticks = ["Cosine", *(f"β = {beta:g}" for beta in BETAS), "Commute", "Centred"]
    lines = {}
    for place, panel in enumerate(axes):
        name, score = names[place % len(names)], list(_DIGITS)[place // len(names)]
        for label, results in {"Measured": main, "Published": published}.items():
            values = results[results["corpus"] == name].set_index("measure")[score]
            if len(values):
                values = values[list(TITLES)].to_numpy()
                (lines[label],) = panel.plot(values[:-1], **_LOOKS[label])
                panel.plot(len(values) - 1, values[-1], **_LOOKS[label])  # not a step of the sweep
        panel.set_xticks(range(len(ticks)), ticks, rotation=60, ha="right", rotation_mode="anchor")
        panel.set(title=SOURCES[name].title, ylabel=score.capitalize())
        panel.grid(axis="y")
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=2)
    return figure


def common_terms_section(neighbors: pd.DataFrame, figures: Path) -> Section:
    by_measure = {str(name): rows.reset_index() for name, rows in neighbors.groupby("measure", sort=False)}
    cosine = by_measure["cosine"]
    blocks: list[Block] = [
        f"The nodes are the {len(cosine)} most widespread terms of {SOURCES[cosine['corpus'][0]].title}, and the "
        "weights are the cosines of their tf-idf columns. A term's degree is the number of terms with which it "
        f"shares a document, so common terms have high degrees. The median is {cosine['degree'].median():.0f}.",
        _degrees(by_measure),
        Picture(
            save(_degree_figure(by_measure), figures, "common_terms"),
            "The degree of each term's top-ranked neighbour. Below the diagonal, commute time chose a rarer term.",
        ),
        _examples(by_measure),
    ]
    return Section("Common terms", blocks)


def _degrees(by_measure: dict[str, pd.DataFrame]) -> Table:
    rows = []
    for measure, found in by_measure.items():
        degrees = found["neighbor_degree"]
        signs = np.sign(degrees - by_measure["cosine"]["neighbor_degree"])
        shares = [MISSING if measure == "cosine" else f"{np.mean(signs == sign):.1%}" for sign in (-1, 0, 1)]
        rows.append([TITLES[measure], number(degrees.mean(), 0), number(degrees.median(), 0), *shares])
    caption = (
        "The degree of a term's top-ranked neighbour, and the share of terms for which it is lower than, equal to "
        "or higher than under cosine."
    )
    return Table("common_terms", caption, ["Similarity", "Mean", "Median", "Lower", "Equal", "Higher"], rows)


def _examples(by_measure: dict[str, pd.DataFrame]) -> Table:
    shown = [by_measure["cosine"], by_measure["commute_time"]]
    rows = [
        [f"{shown[0]['term'][i]} ({shown[0]['degree'][i]})"]
        + [f"{found['neighbor'][i]} ({found['neighbor_degree'][i]})" for found in shown]
        for i in np.flatnonzero(shown[0]["neighbor"] != shown[1]["neighbor"])[:_N_EXAMPLES]
    ]
    caption = "The most widespread terms whose top-ranked neighbours differ, with degrees in brackets."
    return Table("common_term_examples", caption, ["Term", TITLES["cosine"], TITLES["commute_time"]], rows, 3)


def _degree_figure(by_measure: dict[str, pd.DataFrame]) -> Figure:
    degrees = {TITLES[measure]: by_measure[measure]["neighbor_degree"] for measure in ("cosine", "commute_time")}
    figure, (histogram, scatter) = panels(2, size=(4.0, 3.0))
    bins = np.histogram_bin_edges(pd.concat(degrees), 30).tolist()
    for title, values in degrees.items():
        histogram.hist(values, bins, histtype="step", linewidth=1.4, label=title)
    histogram.set(xlabel="Degree of the top-ranked neighbour", ylabel="Terms")
    figure.legend(loc="outside upper left", ncols=2)
    under_cosine, under_commute_time = degrees.values()
    scatter.scatter(under_cosine, under_commute_time, s=5, alpha=0.4, linewidths=0, color=GREY)
    scatter.set(xlabel="Under cosine", ylabel="Under commute time")
    return figure
