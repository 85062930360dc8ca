"""Each label's scores, from the counts that a study stores, as a table and against its frequency."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter

from lsmm.evaluation.measures import LabelScores
from lsmm.reporting.canvas import GREY, POINTS, Drawn, Look, legend, literal, looks, panels, plain_log_ticks
from lsmm.reporting.study import Study, control_note, folds_text
from lsmm.reporting.table import MISSING, Band, Row, Table, number, ranked

MOST_LABELS = 60  # beyond which a data set shows only its most and least frequent ones
AT_EACH_END = 20
GROUPS = 8
MOST_FAINT_POINTS = 1500  # in a panel, beyond which they would hide the lines
FAINT = POINTS | Look(marker=".", markersize=4, alpha=0.25)
SCORES = {"f1": "F1", "auc": "AUC"}


def _label_frame(study: Study) -> pd.DataFrame:
    """A row for each data set, label and method, the most frequent labels first."""
    labels = study.labels.sort_values(["frequency", "positives"], ascending=False, kind="stable")
    frame = study.datasets[["dataset"]].merge(labels).merge(study.label_counts, on=["dataset", "label"])
    scores = LabelScores(*(frame[field].to_numpy(dtype=float) for field in LabelScores._fields))
    return frame.assign(precision=scores.precision, recall=scores.recall, f1=scores.f1)


def _label_methods(study: Study) -> list[str]:
    """Those that a table or a figure of the labels shows."""
    with_counts = set(study.label_counts["method"])
    return study.few([method for method in study.entry if method in with_counts])


def _omissions(study: Study) -> str:
    """For a caption: the methods that it lacks, and why."""
    with_counts = study.label_counts["method"].nunique()
    text = ""
    if (shown := len(_label_methods(study))) < with_counts:
        text += f" Only {shown} of the {with_counts} methods are shown."
    counted, scored = (table.groupby(["dataset", "method"]).ngroups for table in (study.label_counts, study.scores))
    if counted < scored:
        text += " Results from a stored study that kept no counts per label are left out."
    return text


def label_table(study: Study, datasets: list[str] | None = None) -> Table | None:
    """F1 for `datasets`, or else for all. The CSV file has every label and method, with all counts and scores."""
    frame, methods = _label_frame(study), _label_methods(study)
    frame = frame[frame["dataset"].isin(datasets or study.dataset_names)]
    if frame.empty:
        return None
    rows: list[Row] = []
    for dataset, part in frame.groupby("dataset", sort=False):
        labels = part.drop_duplicates("label")
        f1 = part.pivot(index="label", columns="method", values="f1").reindex(columns=methods)
        bands = {dataset: labels}
        if len(labels) > MOST_LABELS:
            ends = {"most": labels.head(AT_EACH_END), "least": labels.tail(AT_EACH_END)}
            bands = {f"{dataset}, the {AT_EACH_END} {end} frequent of {len(labels):,}": ends[end] for end in ends}
        for title, shown in bands.items():
            rows.append(Band(title))
            for label in shown.itertuples():
                values = list(f1.loc[label.label])
                cells = [replace(cell, underline=False) for cell in ranked(list(map(number, values)), values, True)]
                frequency = MISSING if pd.isna(label.frequency) else f"{label.frequency:.1%}"
                rows.append([label.name, f"{label.positives:,.0f}", frequency, *cells])
    caption = (
        f"F1 per label, computed from all decisions on {folds_text(study)} together. The most frequent labels come "
        "first, and the best score is in bold. A label's positives and frequency are counted over all rows in "
        f"which it is known.{_omissions(study)}"
    )
    if frame["f1"].isna().any():
        caption += " A dash marks a label that was neither present nor predicted."
    header = ["Label", "Positives", "Frequency", *(study.label[method] for method in methods)]
    return Table("per_label", caption, header, rows, data=study.with_remarks(frame))


def _group_means(points: pd.DataFrame, score: str) -> pd.DataFrame:
    """Over groups of about equally many labels. Labels of one frequency stay together."""
    group = (points["frequency"].rank(method="min") - 1) * GROUPS // len(points)
    means = points.assign(frequency=np.log(points["frequency"])).groupby(group)[["frequency", score]].mean()
    return means.assign(frequency=np.exp(means["frequency"]))


def frequency_figures(study: Study) -> Drawn:
    frame, methods = _label_frame(study), _label_methods(study)
    frame = frame[frame["method"].isin(methods) & (frame["frequency"] > 0)]
    by_method = looks(methods, study.control)
    for score, title in SCORES.items():
        by_dataset = frame.dropna(subset=score).groupby("dataset", sort=False)
        if not len(by_dataset):
            continue
        figure, all_axes = panels(len(by_dataset))
        for axes, (dataset, part) in zip(all_axes, by_dataset, strict=True):
            for method, points in part.groupby("method", sort=False):
                if len(part) <= MOST_FAINT_POINTS:
                    axes.plot(points["frequency"], points[score], **FAINT | Look(color=by_method[method]["color"]))
                means = _group_means(points, score)
                axes.plot(means["frequency"], means[score], **by_method[method])
            axes.set(title=literal(dataset), xlabel="Label frequency", ylabel=title)
            if part["frequency"].max() > 5 * part["frequency"].min():
                axes.set_xscale("log")
                plain_log_ticks(axes.xaxis)
            else:
                axes.locator_params("x", nbins=5)
            axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
            axes.grid()
        shown = {study.label[method]: each for method, each in by_method.items()}
        if (by_dataset.size() <= MOST_FAINT_POINTS).any():
            shown["A single label, in its method's colour"] = FAINT | Look(color=GREY)
        legend(figure, shown)
        caption = (
            f"{title} per label against the share of rows that have the label. A line joins the means of up to "
            f"{GROUPS} groups of labels of similar frequency."
        )
        yield f"label_{score}", figure, caption + control_note(study, methods) + _omissions(study)
