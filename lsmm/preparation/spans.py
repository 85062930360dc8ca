"""Which features a column of the file became."""

from lsmm.datasets.dataset import Dataset


def spans(dataset: Dataset, kind: str) -> dict[str, slice]:
    """The features of each column of that kind, by the column's name."""
    found, start = {}, 0
    for column in dataset.layout["columns"]:
        stop = start + (len(column["values"]) if "values" in column else 1)
        if column["kind"] == kind:
            found[column["name"]] = slice(start, stop)
        start = stop
    return found
