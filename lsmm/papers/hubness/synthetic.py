"""Hubs in random points, before and after centring."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lsmm._support.arrays import Matrix
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.measures import k_occurrence, measure_hubness
from lsmm.hubness.similarities import COSINES, similarity_matrix
from lsmm.papers.hubness.settings import TITLES, K
from lsmm.reporting.canvas import COLORS, GREY, panels, save
from lsmm.reporting.page import Block, Picture, Section
from lsmm.reporting.table import Table, mean_std

N_SAMPLES = 500
DIMENSIONS = (10, 50)
N_DRAWS = 20
SPARSE_DIMENSIONS = 1000
DENSITIES = (1, 0.3, 0.1, 0.02)
_OCCURRENCE = f"$N_{{{K}}}$"
_COLOR = {"cosine": COLORS[0], "centered": COLORS[1]}


def _draw(dimensions: int, draw: int) -> Matrix:
    """Uniform in the unit cube. The slides name no distribution; one with mean 0 would already be centred."""
    return np.random.default_rng([dimensions, draw]).random((N_SAMPLES, dimensions))


def draws() -> pd.DataFrame:
    """The measures of each draw."""
    records = []
    for dimensions in DIMENSIONS:
        for draw in range(N_DRAWS):
            for measure in COSINES:
                found = measure_hubness(_draw(dimensions, draw), k=K, metric=measure)
                records.append(
                    {
                        "dimensions": dimensions,
                        "draw": draw,
                        "measure": measure,
                        "skewness": found.skewness,
                        "largest_occurrence": found.k_occurrence.max(),
                        "antihubs": len(found.antihubs),
                        "centroid_correlation": found.centroid_correlation,
                    }
                )
    return pd.DataFrame(records)


def sparse_draws() -> pd.DataFrame:
    """What centring changes in each draw, as more and more of its entries are set to 0."""
    records = []
    for density in DENSITIES:
        for draw in range(N_DRAWS):
            X = _draw(SPARSE_DIMENSIONS, draw)
            X *= np.random.default_rng(draw).random(X.shape) < density
            plain, centered = (Cosine(X, centered=each).nearest(None, K) for each in (False, True))
            kept = (plain[:, :, None] == centered[:, None, :]).any(axis=2)
            skewness = {measure: measure_hubness(X, k=K, metric=measure).skewness for measure in COSINES}
            records.append({"density": density, "draw": draw, "changed": 1 - kept.mean(), **skewness})
    return pd.DataFrame(records)


def samples() -> pd.DataFrame:
    """Each sample of the first draw, with its similarity to the most and the least central one (the theory's h and l).

    That similarity is left empty for those two themselves.
    """
    frames = []
    for dimensions in DIMENSIONS:
        matrices = {measure: similarity_matrix(_draw(dimensions, 0), measure) for measure in COSINES}
        centrality = matrices["cosine"].mean(axis=1)
        pair = [centrality.argmax(), centrality.argmin()]
        for measure, S in matrices.items():
            to_pair = S[pair]
            to_pair[:, pair] = np.nan
            columns = {
                "dimensions": dimensions,
                "measure": measure,
                "occurrence": k_occurrence(S, K),
                "centroid_similarity": centrality,
                "to_most_central": to_pair[0],
                "to_least_central": to_pair[1],
            }
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames)


def synthetic_section(draws: pd.DataFrame, sparse: pd.DataFrame, samples: pd.DataFrame, figures: Path) -> Section:
    blocks: list[Block] = [
        f"Each draw has {N_SAMPLES} points that are uniform in the unit cube. A point's N{K}, or k-occurrence, is the "
        f"number of other points that have it among their {K} nearest neighbours. The mean of N{K} is always {K}, and "
        "a long right tail means that there are hubs.",
        _table(draws),
        Picture(
            save(_histograms(samples), figures, "synthetic_histograms"), f"The distribution of N{K} in the first draw."
        ),
        Picture(
            save(_against_centroid(samples), figures, "synthetic_centroid"),
            f"N{K} against each point's mean cosine to all points. Every panel takes that cosine before "
            "centring, because afterwards each point's similarity to the centroid is 0.",
        ),
        Picture(
            save(_shift(samples), figures, "synthetic_shift"),
            "The similarities of the other points to h, the point most similar to the centroid, and to "
            "\N{SCRIPT SMALL L}, the point least similar to it. Centring brings the means "
            "together, but it does not equalise the spreads.",
        ),
        _sparse_table(sparse),
    ]
    return Section("Synthetic data", blocks)


def _table(draws: pd.DataFrame) -> Table:
    digits = {"skewness": 2, "largest_occurrence": 0, "antihubs": 0, "centroid_correlation": 2}
    rows = [
        [str(dimensions), TITLES[measure], *(mean_std(each[c].mean(), each[c].std(), n) for c, n in digits.items())]
        for (dimensions, measure), each in draws.groupby(["dimensions", "measure"], sort=False)
    ]
    caption = (
        f"Mean ± standard deviation over {draws['draw'].nunique()} draws. Anti-hubs are the points with N{K} = 0. The "
        f"last column is Spearman's correlation between N{K} and the similarity to the centroid before centring."
    )
    header = ["Dimensions", "Similarity", "Skewness", f"Largest N{K}", "Anti-hubs", "Correlation"]
    return Table("synthetic", caption, header, rows, text_columns=2, data=draws)


def _sparse_table(sparse: pd.DataFrame) -> Table:
    rows = [
        [f"{density:.0%}", *(mean_std(each[name].mean(), each[name].std(), 2) for name in ("changed", *COSINES))]
        for density, each in sparse.groupby("density", sort=False)
    ]
    caption = (
        f"Centring on sparse rows: {N_SAMPLES} points in {SPARSE_DIMENSIONS:,} dimensions, with entries set to 0 at "
        f"random. Mean ± standard deviation over {sparse['draw'].nunique()} draws."
    )
    skewness = [f"Skewness, {TITLES[measure].lower()}" for measure in COSINES]
    return Table("sparse", caption, ["Non-zero", "Share of neighbours replaced", *skewness], rows, data=sparse)


def _panels(samples: pd.DataFrame, x_label: str, y_label: str) -> tuple[Figure, list[tuple[Axes, pd.DataFrame, str]]]:
    groups = samples.groupby(["dimensions", "measure"], sort=False)
    figure, axes = panels(groups.ngroups, columns=2, size=(4.0, 2.4))
    filled = []
    for panel, ((dimensions, measure), points) in zip(axes, groups, strict=True):
        panel.set(title=f"{TITLES[measure]}, {dimensions} dimensions", xlabel=x_label, ylabel=y_label)
        filled.append((panel, points, _COLOR[measure]))
    return figure, filled


def _histograms(samples: pd.DataFrame) -> Figure:
    figure, filled = _panels(samples, _OCCURRENCE, "Points")
    bins = np.arange(0, samples["occurrence"].max() + 3, 2).tolist()
    for panel, points, color in filled:
        panel.sharey(filled[0][0])
        panel.hist(points["occurrence"], bins, color=color)
        largest = points["occurrence"].max()
        arrow = {"arrowstyle": "->", "color": GREY}
        panel.annotate(
            f"largest: {largest}", (largest, 2), (0, 62), textcoords="offset points", ha="center", arrowprops=arrow
        )
    return figure


def _against_centroid(samples: pd.DataFrame) -> Figure:
    figure, filled = _panels(samples, "Similarity to the centroid", _OCCURRENCE)
    for panel, points, color in filled:
        panel.sharey(filled[0][0])
        panel.scatter(points["centroid_similarity"], points["occurrence"], s=7, color=color, alpha=0.6, linewidths=0)
    return figure


def _shift(samples: pd.DataFrame) -> Figure:
    figure, filled = _panels(samples, "Similarity", "Points")
    labels = {
        "to_most_central": "To $h$, the most central point",
        "to_least_central": "To $\\ell$, the least central point",
    }
    for panel, points, _ in filled:
        values = points[list(labels)].dropna()
        bins = np.histogram_bin_edges(values, 40).tolist()
        for (column, label), color in zip(labels.items(), COLORS[2:], strict=False):
            panel.hist(values[column], bins, color=color, alpha=0.6, label=label)
            panel.axvline(values[column].mean(), color=color, linestyle="--")
    filled[0][0].plot([], [], color=GREY, linestyle="--", label="Mean")
    figure.legend(*filled[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
