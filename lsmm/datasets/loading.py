"""The way in for every data file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lsmm.datasets.dataset import Dataset
from lsmm.datasets.options import companion_files
from lsmm.errors import InputError
from lsmm.files import PathLike

Columns = str | Sequence[str] | None


def load_dataset(
    path: PathLike | Sequence[PathLike],
    *,
    labels: Columns | int = None,
    tags: str | None = None,
    text: Columns = None,
    id: str | None = None,
    group: str | None = None,
    ignore: Columns = None,
    numeric: Columns = None,
    nominal: Columns = None,
    sheet: str | int | None = None,
    empty_labels: str | None = None,
    tag_separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
) -> Dataset:
    """Read a multi-label data set from one file, or from several whose rows are stacked. MAT and ARFF so far."""
    parts = [_read(Path(file)) for file in (path if isinstance(path, list | tuple) else [path])]
    X, Y = (np.vstack([part[side] for part in parts]) for side in (0, 1))
    return Dataset(X=X, Y=Y, feature_names=parts[0][2], label_names=parts[0][3])


def load_new_rows(
    path: PathLike | Sequence[PathLike],
    layout: dict[str, Any],
    *,
    id: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
) -> Dataset:
    """Read rows to predict, as the training file was read. `layout` is the training set's; `Y` has no columns."""
    data = load_dataset(path)
    return Dataset(X=data.X, Y=data.Y[:, :0], feature_names=data.feature_names, label_names=[], layout=layout)


def _read(path: Path) -> tuple[np.ndarray, np.ndarray, list[str], list[str]]:
    if path.suffix == ".mat":
        from scipy.io import loadmat

        found = loadmat(path)
        X, Y = found["data"], (found["target"].T > 0)
        return X, Y, [f"x{i + 1}" for i in range(X.shape[1])], [f"label{i + 1}" for i in range(Y.shape[1])]
    if path.suffix != ".arff":
        raise InputError(f"{path}: this format is not read yet.")
    from xml.etree import ElementTree

    import arff

    found = arff.loads(path.read_text())
    names = [name for name, _ in found["attributes"]]
    labels = [
        node.attrib["name"] for node in ElementTree.parse(companion_files(path)[0]).iter() if node.attrib
    ]
    cells, is_label = np.array(found["data"], dtype=float), np.isin(names, labels)
    return cells[:, ~is_label], cells[:, is_label], [n for n in names if n not in labels], labels
