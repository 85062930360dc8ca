"""The report's section on document classification."""

from pathlib import Path

import pandas as pd

from lsmm.papers.hubness.corpora import SOURCES
from lsmm.papers.hubness.settings import TITLES, K
from lsmm.papers.hubness.sweep_figure import sweep_figure
from lsmm.papers.hubness.words import MAIN
from lsmm.reporting.canvas import save
from lsmm.reporting.page import Block, Folded, Picture, Section
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, number, ranked

_DIGITS = {"skewness": 2, "accuracy": 3}


def documents_section(results: pd.DataFrame, published: pd.DataFrame, figures: Path) -> Section:
    main = results[(results["preprocessing"] == MAIN.name) & results["measure"].isin(TITLES)]
    blocks: list[Block] = [
        f"Each document takes the majority class of its {K} nearest neighbours. Documents are tf-idf vectors of "
        "unit length, without stop words. The idf, the centroid and the graph come from all documents, without their "
        "classes. β is relative: it is divided by the largest eigenvalue of the Laplacian. The slides do not give "
        "their preprocessing, so their figures are a guide and not a target.",
        _sizes(main, published),
        _scores(main, published),
        Picture(
            save(sweep_figure({"Measured": main}, published), figures, "documents"),
            "Skewness and accuracy along the sweep from cosine, through the regularised Laplacian kernel at each β, to "
            "commute time. The separate point is centred cosine.",
        ),
        Folded("All measures of hubness", [_measures(main)]),
    ]
    return Section("Document classification", blocks)


def _sizes(main: pd.DataFrame, published: pd.DataFrame) -> Table:
    rows = []
    for name, ours in main.groupby("corpus", sort=False).first().iterrows():
        columns = ["documents", "terms", "classes"]
        theirs = published.loc[published["corpus"] == name, columns]
        cited = " / ".join(map(str, theirs.iloc[0])) if len(theirs) else MISSING
        graph = [str(ours["components"]), number(ours["largest_eigenvalue"], 0)]
        rows.append([SOURCES[name].title, *map(str, ours[columns]), cited, *graph])
    header = ["Corpus", "Documents", "Words", "Classes", "Published sizes", "Components", "Largest eigenvalue"]
    caption = (
        "The corpora. The published sizes are documents / words / classes. The last two columns give the number of "
        "connected components of the similarity graph, and the largest eigenvalue of its Laplacian."
    )
    return Table("corpora", caption, header, rows)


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
    caption = (
        "Hubness and leave-one-out accuracy under a relative β, with the best in bold. "
        "Published figures are from Suzuki's slides."
    )
    return Table("documents", caption, header, rows, data=data)


def _best_in_bold(values: pd.Series, higher_is_better: bool, digits: int) -> list[Cell]:
    cells = ranked([number(value, digits) for value in values], list(values), higher_is_better, digits)
    return [Cell(cell.text, cell.bold) for cell in cells]


def _measures(main: pd.DataFrame) -> Table:
    digits = {"largest_occurrence": 0, "hubs": 0, "antihubs": 0, "centroid_correlation": 2, "wrong_label_share": 3}
    rows: list[Row] = []
    for name, results in main.groupby("corpus", sort=False):
        rows.append(Band(SOURCES[name].title))
        rows += [
            [TITLES[row["measure"]], *(number(row[c], n) for c, n in digits.items())] for _, row in results.iterrows()
        ]
    caption = (
        f"Hubs are the documents with N{K} above {2 * K}, and anti-hubs are those with N{K} = 0. The correlation is "
        f"Spearman's, between N{K} and a document's mean cosine to all documents. The last column is the share of "
        "neighbours from another class."
    )
    header = ["Similarity", f"Largest N{K}", "Hubs", "Anti-hubs", "Correlation", "Wrong class"]
    return Table("document_hubs", caption, header, rows, data=main)
