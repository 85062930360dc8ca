"""Each label's scores, from the counts that a study stores."""

from dataclasses import replace

import pandas as pd

from lsmm.evaluation.per_label import LabelScores
from lsmm.reporting.protocol import folds_text
from lsmm.reporting.study import Study
from lsmm.reporting.table import Band, Row, Table, number, ranked

MOST_LABELS = 60  # beyond which a data set shows only its most and least frequent ones
AT_EACH_END = 20


def label_frame(study: Study) -> pd.DataFrame:
    """A row for each data set, label and method, the most frequent labels first."""
    labels = study.labels.sort_values("positives", ascending=False, kind="stable")
    frame = study.datasets[["dataset"]].merge(labels).merge(study.label_counts, on=["dataset", "label"])
    scores = LabelScores(*(frame[field].to_numpy(dtype=float) for field in LabelScores._fields))
    return frame.assign(precision=scores.precision, recall=scores.recall, f1=scores.f1)


def label_methods(study: Study) -> list[str]:
    """Those that a table or a figure of the labels shows."""
    with_counts = set(study.label_counts["method"])
    return study.few([method for method in study.entry if method in with_counts])


def omissions(study: Study) -> str:
    """For a caption: the methods that it lacks, and why."""
    with_counts = study.label_counts["method"].nunique()
    text = ""
    if (shown := len(label_methods(study))) < with_counts:
        text += f" Only {shown} of the {with_counts} methods are shown."
    counted, scored = (table.groupby(["dataset", "method"]).ngroups for table in (study.label_counts, study.scores))
    if counted < scored:
        text += " Results from a stored study that kept no counts per label are left out."
    return text


def label_table(study: Study, datasets: list[str] | None = None) -> Table | None:
    """F1 for `datasets`, or else for all. The CSV file has every label and method, with all counts and scores."""
    frame, methods = label_frame(study), label_methods(study)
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
                rows.append([label.name, f"{label.positives:,}", f"{label.frequency:.1%}", *cells])
    caption = (
        f"F1 per label, computed from all decisions on {folds_text(study)} together. The most frequent labels come "
        "first, and the best score is in bold. A label's positives and frequency are counted over all rows of the "
        f"data set.{omissions(study)}"
    )
    if frame["f1"].isna().any():
        caption += " A dash marks a label that was neither present nor predicted."
    header = ["Label", "Positives", "Frequency", *(study.label[method] for method in methods)]
    return Table("per_label", caption, header, rows, data=study.with_remarks(frame))
