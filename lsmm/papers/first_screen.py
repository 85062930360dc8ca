"""What the report of the paper's study opens with: what reproduces, how our LSMM departs, and the known causes.

It has at most 400 words and one picture.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lsmm.papers import claims, costs, rivals, seeds
from lsmm.papers.reproduction import AGREEMENT, agreement_findings, compare_cells, departures, is_of_lsmm, subset_note
from lsmm.reporting.canvas import COLORS, Drawn, literal, panels
from lsmm.reporting.page import Block, Bullets, Heading, Verdict, headed
from lsmm.reporting.settings import GRID_METHOD
from lsmm.reporting.study import Study, listed
from lsmm.reporting.table import number

_BARS = {
    "better": ("Ours is better", COLORS[0]),
    "agrees": ("They agree", "#C4C9D1"),
    "worse": ("Ours is worse", COLORS[1]),
}
_CLAIMS = {
    "That LSMM beats the other distances": [claims.WINS],
    "That it matches the stand-alone classifiers": [claims.COMPARABLE],
    "That its global map and lambdas matter": [claims.GLOBAL_MAP, claims.SENSITIVITY],
    "Claims on the rivals alone": claims.RIVALS_ALONE,
}
_DEPARTURES = {
    "rank": "rank 32 instead of full",
    "precision": "float32 instead of float64",
    "start": "a start from principal directions instead of a random one",
    "stopping": "stopping at a tolerance of 0.001 instead of 0.00001",
    "criterion": "searching by mean rank instead of average precision",
}


def first_screen(study: Study, picture: list[Block]) -> list[Block]:
    """The blocks before the paper's tables. `picture` is that of `agreement_figure`."""
    judged = claims.judge_claims(study).query("verdict in (@claims.HOLDS, @claims.FAILS)")
    found = [*agreement_findings(study), *_claims(judged), *subset_note(study), *departures(study)]
    if study.proposed:
        found.append(seeds.seed_finding(seeds.stored_claims()))
    blocks: list[Block] = [*_verdict(judged), Heading("What reproduces"), Bullets(found), *picture]
    if study.proposed:
        blocks += headed("How our LSMM departs", _departures())
        blocks += headed("Causes", [Bullets(list(_causes(study)))])
    return blocks


def _tally(judged: pd.DataFrame) -> str:
    held = judged[judged["verdict"] == claims.HOLDS]
    sizes = held.loc[held["size"] != "", "size"]
    text = f"{len(held)} of {len(judged)} hold in direction"
    return f"{text}, and {(sizes == claims.AS_CLAIMED).sum()} of {len(sizes)} in size" if len(sizes) else text


def _verdict(judged: pd.DataFrame) -> Iterator[Verdict]:
    on_lsmm = judged[~judged["group"].isin(claims.RIVALS_ALONE)]
    if on_lsmm.empty:
        return
    words = f"{_how_far(on_lsmm['verdict'] == claims.HOLDS)} in direction"
    if len(sizes := on_lsmm.loc[on_lsmm["size"] != "", "size"]):
        words += f", and {_how_far(sizes == claims.AS_CLAIMED)} in size"
    yield Verdict(f"LSMM reproduces {words}. Of the paper's claims for it that we can test, {_tally(on_lsmm)}.")


def _how_far(held: pd.Series) -> str:
    if held.all() or not held.any():
        return "fully" if held.all() else "not at all"
    return "mostly" if held.mean() > 2 / 3 else "partly" if held.mean() > 1 / 3 else "seldom"


def _claims(judged: pd.DataFrame) -> Iterator[str]:
    for title, groups in _CLAIMS.items():
        if len(part := judged[judged["group"].isin(groups)]):
            yield f"{title}: {_tally(part)}."


def _departures() -> list[Block]:
    gains = costs.gains()
    items = [
        f"{text[0].upper()}{text[1:]}: {' and '.join(number(-gain, signed=True) for gain in gains.loc[name])}"
        for name, text in _DEPARTURES.items()
    ]
    return [
        "The paper states no start, tolerance or criterion. "
        f"What each choice does to the average precision of {GRID_METHOD} on {listed(costs.DATASETS)}, in our stored "
        "measurements:",
        Bullets(items),
        "The last is measured on three folds, and the others on one, all under seed 0. Combinations and LSMM-CL are "
        "unmeasured.",
    ]


def _causes(study: Study) -> Iterator[str]:
    shares = rivals.win_shares(study)
    if shares and shares.ours < shares.published:
        how_many = "more" if shares.with_our_rivals < shares.with_our_lsmm else "no more"
        yield (
            f"Stronger rivals cost {how_many} wins than a weaker LSMM does. By unpaired tests against "
            f"{listed(rivals.LEARNERS)}, the published LSMM wins {shares.published:.0%} of cases, and "
            f"{shares.with_our_rivals:.0%} against our rivals. Ours wins {shares.with_our_lsmm:.0%} against theirs, "
            f"and {shares.ours:.0%} against ours."
        )
    yield (
        f"The paper's own Table 3 fails its claim: BR-KNN with LSMM loses {rivals.published_loss_share():.0%} of its "
        "cases there."
    )
    losses = costs.slashdot_losses().map(number)
    plain, lsmm = losses.loc["BR-KNN"], losses.loc[GRID_METHOD]
    yield (
        f"On slashdot, the authors' protocol moves the Euclidean Hamming loss from {plain['ours']} to "
        f"{plain['authors']} (published: {plain['published']}), and LSMM-SE's from {lsmm['ours']} to "
        f"{lsmm['authors']} ({lsmm['published']})."
    )
    reached = costs.within_reach()
    yield (
        f"Unknown: why LSMM falls short on {listed(list(reached.index.unique('dataset')))}. Even the best lambdas on "
        f"test rows close only {reached.sum()} of {len(reached)} gaps."
    )


def agreement_figure(study: Study) -> Drawn:
    cells = compare_cells(study)
    cells = cells[cells["verdict"] != ""]
    if cells.empty:
        return
    of_lsmm = is_of_lsmm(study, cells)
    by_title = {
        "LSMM, by data set": pd.crosstab(cells.loc[of_lsmm, "dataset"], cells["verdict"]).reindex(study.dataset_names),
        "Its rivals": pd.crosstab(cells.loc[~of_lsmm, "method"].map(study.entry), cells["verdict"])
        .reindex(list(study.entry_label))
        .rename(study.entry_label),
    }
    by_title = {title: counts.dropna() for title, counts in by_title.items() if counts.size}
    most_bars = max(map(len, by_title.values()))
    figure, all_axes = panels(len(by_title), size=(4.2, 0.9 + 0.19 * most_bars))
    for axes, (title, counts) in zip(all_axes, by_title.items(), strict=True):
        _stack(axes, counts.reindex(columns=list(_BARS), fill_value=0))
        axes.set(title=title, ylim=(most_bars - 0.5, -0.5))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(_BARS))
    yield "agreement", figure, f"The number of scores that differ by over {AGREEMENT} standard errors, or agree."


def _stack(axes: Axes, counts: pd.DataFrame) -> None:
    """A bar of full width for each row, split by verdict, with the counts in it."""
    shares = counts.div(counts.sum(axis=1), axis=0)
    starts = shares.cumsum(axis=1) - shares
    places = np.arange(len(counts))
    for verdict, (label, color) in _BARS.items():
        bars = axes.barh(places, shares[verdict], left=starts[verdict], color=color, label=label)
        texts = [f"{count:.0f}" if count else "" for count in counts[verdict]]
        axes.bar_label(bars, texts, label_type="center", size=8, color="black" if verdict == "agrees" else "white")
    axes.set_yticks(places, map(literal, counts.index))
    axes.set(xlim=(0, 1), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
