"""The report's section on what the slides leave open: the preprocessing, and the scale of beta."""

from pathlib import Path

import pandas as pd

from lsmm.papers.hubness.corpora import SOURCES
from lsmm.papers.hubness.settings import ABSOLUTE_KERNELS, BETAS, KERNELS, TITLES, K
from lsmm.papers.hubness.sweep_figure import sweep_figure
from lsmm.papers.hubness.words import PREPROCESSINGS
from lsmm.reporting.canvas import save
from lsmm.reporting.page import Block, Picture, Section
from lsmm.reporting.table import Band, Row, Table, number

_PREPROCESSING_TITLES = {each.name: each.title for each in PREPROCESSINGS}
_ENDS = ["cosine", "commute_time", "centered"]
_SWEEPS = {"relative": ["cosine", *KERNELS], "absolute": ["cosine", *ABSOLUTE_KERNELS, "commute_time"]}
_BETA_HEADER = [f"β = {beta:g}" for beta in BETAS]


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
    def pairs(measured: pd.DataFrame) -> list[str]:
        ends = measured.set_index("measure").loc[_ENDS]
        return [f"{number(each.skewness, 2)} / {number(each.accuracy)}" for each in ends.itertuples()]

    rows: list[Row] = []
    for name, ours in results.groupby("corpus", sort=False):
        rows.append(Band(SOURCES[name].title))
        for preprocessing, measured in ours.groupby("preprocessing", sort=False):
            rows.append([_PREPROCESSING_TITLES[preprocessing], *pairs(measured)])
        if len(theirs := published[published["corpus"] == name]):
            rows.append(["Published", *pairs(theirs)])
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
