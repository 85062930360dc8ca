"""Precision at K beside the figures published for the benchmarks with many labels."""

import pandas as pd

from lsmm._support.files import ROOT
from lsmm.papers.comparison import named_datasets
from lsmm.reporting.study import Study
from lsmm.reporting.table import Band, Row, Table, number, ranked
from lsmm.study.results import read_table

PUBLISHED = ROOT / "data" / "many_labels_published.csv"
AT_K = {f"precision_at_{k}": f"Precision@{k} ↑" for k in (1, 3, 5)}
REMARK = "published, on another split"


def published_table(study: Study) -> Table | None:
    published = read_table(PUBLISHED).assign(remark=REMARK)
    scored = set(named_datasets(study.provenance["config"])) & set(study.all_metrics["dataset"])
    published = published[published["dataset"].isin(scored)]
    if published.empty or not study.design.given:
        return None
    ours = study.with_remarks(study.all_metrics[["dataset", "method", *AT_K]])
    ours = ours[ours["dataset"].isin(published["dataset"])]
    rows: list[Row] = []
    for dataset, part in ours.groupby("dataset", sort=False):
        percent = 100 * part[list(AT_K)]
        columns = [ranked([number(each, 2) for each in percent[k]], list(percent[k]), True, digits=2) for k in AT_K]
        rows.append(Band(dataset))
        rows += [[study.label[method], *cells] for method, *cells in zip(part["method"], *columns, strict=True)]
        for other in published[published["dataset"] == dataset].to_dict("records"):
            rows.append([f"{other['method']} ({REMARK})", *(number(100 * other[k], 2) for k in AT_K)])
    caption = (
        "Precision at K in percent, on each data set's own test rows. This study's best is in bold and its second "
        "best is underlined. The published rows are from Bhatia and others' Extreme Classification Repository. They "
        "were measured on other splits of the same sizes, so a small difference from them means nothing."
    )
    return Table("published_precision", caption, ["Method", *AT_K.values()], rows, data=pd.concat([ours, published]))
