"""The report's sections on document classification. They stand apart, so that an edit here measures nothing anew."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lsmm.papers.hubness.corpora import MAIN, PREPROCESSINGS, SOURCES
from lsmm.papers.hubness.settings import ABSOLUTE_KERNELS, BETAS, KERNELS, TITLES, K
from lsmm.reporting.canvas import COLORS, GREY, MARKERS, panels, save
from lsmm.reporting.page import Block, Folded, Picture, Section
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, number, ranked

_DIGITS = {"skewness": 2, "accuracy": 3}
_PREPROCESSING_TITLES = {each.name: each.title for each in PREPROCESSINGS}
_ENDS = ["cosine", "commute_time", "centered"]
_SWEEPS = {"relative": ["cosine", *KERNELS], "absolute": ["cosine", *ABSOLUTE_KERNELS, "commute_time"]}
_BETA_HEADER = [f"β = {beta:g}" for beta in BETAS]
_TICKS = ["Cosine", *(f"β = {beta:g}" for beta in BETAS), "Commute", "Centred"]


def documents_section(results: pd.DataFrame, published: pd.DataFrame, figures: Path) -> Section:
    main = results[(results["preprocessing"] == MAIN.name) & results["measure"].isin(TITLES)]
    blocks: list[Block] = [
        f"Each document takes the majority class of its {K} nearest neighbours. Documents are tf-idf vectors of "
        "unit length, without stop words. The idf, the centroid and the graph come from all documents, without their "
        "classes. β is relative: it is divided by the largest eigenvalue of the Laplacian. The slides do not give "
        "their preprocessing, so their figures are a guide and not a target.",
        _sizes(main, published),
        *_cuts(results),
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
        words = f"cut to {ours['terms']}" if ours["terms"] == SOURCES[name].max_terms else str(ours["terms"])
        rows.append([SOURCES[name].title, str(ours["documents"]), words, str(ours["classes"]), cited, *graph])
    header = ["Corpus", "Documents", "Words", "Classes", "Published sizes", "Components", "Largest eigenvalue"]
    caption = (
        "The corpora. The published sizes are documents / words / classes. The last two columns give the number of "
        "connected components of the similarity graph, and the largest eigenvalue of its Laplacian."
    )
    return Table("corpora", caption, header, rows)


def _cuts(results: pd.DataFrame) -> list[Table]:
    """What it changes to cut a vocabulary to the slides' size."""
    whole = results[results["preprocessing"] == "all_words"]
    both = pd.concat(
        [results[(results["preprocessing"] == MAIN.name) & results["corpus"].isin(whole["corpus"])], whole]
    )
    rows: list[Row] = [
        [SOURCES[name].title, f"{terms:,}", *_at_the_ends(measured)]
        for (name, terms), measured in both.drop_duplicates(["corpus", "terms", "measure"]).groupby(["corpus", "terms"])
    ]
    caption = (
        "We cut the vocabulary to the slides' number of words, keeping those in the most documents. Its size "
        "is therefore no sign of a match. The larger number is what our own rule gives. Each other cell is the "
        f"skewness of N{K} / the accuracy."
    )
    header = ["Corpus", "Words", *(TITLES[measure] for measure in _ENDS)]
    return [Table("vocabulary", caption, header, rows, data=both)] if rows else []


def _at_the_ends(measured: pd.DataFrame) -> list[str]:
    ends = measured.set_index("measure").loc[_ENDS]
    return [f"{number(each.skewness, 2)} / {number(each.accuracy)}" for each in ends.itertuples()]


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


def preprocessing_section(results: pd.DataFrame, published: pd.DataFrame, figures: Path) -> Section:
    blocks: list[Block] = [
        "The slides give their preprocessing only as word frequency, tf-idf and unit length. Each variant here "
        "changes the main preprocessing in the way that its name says. Stems come from Porter's stemmer, and a log "
        "count is 1 + ln(count). All variants are shown, and none was chosen by its score.",
        _preprocessing(results, published),
    ]
    tabulated = results[results["corpus"].isin(published["corpus"])]
    if len(tabulated):
        curves = {_PREPROCESSING_TITLES[name]: rows for name, rows in tabulated.groupby("preprocessing", sort=False)}
        picture = save(sweep_figure(curves, published), figures, "preprocessing")
        blocks.append(Picture(picture, "The whole sweep of the relative β under each preprocessing."))
    blocks += [
        "The slides' skewness falls roughly as β / (1 + β), on two corpora of which one is ten times the size of the "
        "other. That is to be expected if their Laplacian was scaled to eigenvalues near 1, so these experiments "
        "divide β by the largest eigenvalue. This is an inference: the slides do not say so.",
        _published_fall(published),
    ]
    if len(tabulated):
        blocks.append(_beta_scales(tabulated, published))
    return Section("Preprocessing and the scale of β", blocks)


def _preprocessing(results: pd.DataFrame, published: pd.DataFrame) -> Table:
    rows: list[Row] = []
    for name, ours in results.groupby("corpus", sort=False):
        rows.append(Band(SOURCES[name].title))
        for preprocessing, measured in ours.groupby("preprocessing", sort=False):
            rows.append([_PREPROCESSING_TITLES[preprocessing], *_at_the_ends(measured)])
        if len(theirs := published[published["corpus"] == name]):
            rows.append(["Published", *_at_the_ends(theirs)])
    header = ["Preprocessing", *(TITLES[measure] for measure in _ENDS)]
    caption = f"Each cell is the skewness of N{K} / the accuracy. The row Counts is the main preprocessing."
    return Table("preprocessing", caption, header, rows, data=results)


def _published_fall(published: pd.DataFrame) -> Table:
    rows = [["β / (1 + β)", *(f"{beta / (1 + beta):.0%}" for beta in BETAS)]]
    for name, theirs in published.groupby("corpus", sort=False):
        cosine, *sweep, commute_time = theirs.set_index("measure").loc[_SWEEPS["relative"], "skewness"]
        shares = [(cosine - value) / (cosine - commute_time) for value in sweep]
        title = f"{SOURCES[name].title}, {theirs['documents'].iloc[0]} documents"
        rows.append([title, *(f"{share:.0%}" for share in shares)])
    caption = "The published skewness falls from cosine to commute time. Each cell is the share of that fall at one β."
    return Table("published_fall", caption, ["Curve", *_BETA_HEADER], rows)


def _beta_scales(tabulated: pd.DataFrame, published: pd.DataFrame) -> Table:
    def sweep(measured: pd.DataFrame, scale: str) -> list[str]:
        return [number(value, 2) for value in measured.set_index("measure").loc[_SWEEPS[scale], "skewness"]]

    rows: list[Row] = []
    for name, ours in tabulated.groupby("corpus", sort=False):
        title = SOURCES[name].title
        rows += [Band(title), ["Published", *sweep(published[published["corpus"] == name], "relative")]]
        for scale in _SWEEPS:
            rows.append(Band(f"{title}, {scale} β"))
            for preprocessing, measured in ours.groupby("preprocessing", sort=False):
                rows.append([_PREPROCESSING_TITLES[preprocessing], *sweep(measured, scale)])
    header = ["Preprocessing", TITLES["cosine"], *_BETA_HEADER, TITLES["commute_time"]]
    return Table("beta_scales", "Skewness under a relative and an absolute β.", header, rows, data=tabulated)


def sweep_figure(curves: Mapping[str, pd.DataFrame], published: pd.DataFrame) -> Figure:
    """Two panels per corpus, each with the labelled `curves` and with the published one if there is one."""
    names = list(pd.concat(curves)["corpus"].unique())
    places = [(name, score) for score in ("skewness", "accuracy") for name in names]
    width = 3.4 if len(names) > 2 else 4.2
    height = 2.9 if len(names) > 1 else 4.2  # a single row shares its height with the legend
    figure, axes = panels(len(places), columns=max(2, len(names)), size=(width, height))
    lines = {}
    for panel, (name, score) in zip(axes, places, strict=True):
        for (label, results), color, marker in zip(curves.items(), COLORS, MARKERS, strict=False):
            lines[label] = _curve(panel, results[results["corpus"] == name], score, color, marker)
        if len(theirs := published[published["corpus"] == name]):
            lines["Published"] = _curve(panel, theirs, score, GREY, "s", dotted=True)
        panel.set_xticks(range(len(_TICKS)), _TICKS, rotation=60, ha="right", rotation_mode="anchor")
        panel.set(title=SOURCES[name].title, ylabel=score.capitalize())
        panel.grid(axis="y")
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=3)
    return figure


def _curve(panel: Axes, results: pd.DataFrame, score: str, color: str, marker: str, dotted: bool = False) -> Line2D:
    *sweep, centered = results.set_index("measure").loc[list(TITLES), score]
    # Centring is no step of the sweep, so its point stands alone.
    (line,) = panel.plot(sweep)
    (point,) = panel.plot(len(sweep), centered)
    for each in (line, point):
        each.set(color=color, marker=marker, fillstyle="none")  # hollow, since curves can coincide
        if dotted:
            each.set(markersize=7, linestyle=":")
    return line
