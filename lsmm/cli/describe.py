"""`lsmm describe`: what was read, and what could make it hard to learn from."""

from argparse import Namespace

import numpy as np
from scipy import sparse

from lsmm.cli.describe_model import column_lines, describe_model
from lsmm.cli.inputs import names_a_model, recipes, training_rows
from lsmm.cli.messages import PREPARING, step
from lsmm.cli.outputs import aligned, reduction_summary, show
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import listed
from lsmm.hubness.centering import UnitCentering
from lsmm.hubness.measures import measure_hubness
from lsmm.preparation.moments import label_frequencies

NEIGHBORS = 10
# With fewer rows than this, a label can seldom win a vote of the neighbours.
RARE_BELOW = 10


def run(arguments: Namespace) -> None:
    if len(arguments.files) == 1 and names_a_model(arguments.files[0]):
        describe_model(arguments.files[0])
        return
    data = training_rows(arguments)
    preparation = recipes(["BR-KNN"], arguments)[0].preparation(data)
    with step(PREPARING):
        X = preparation.fit_transform(data)
    reduction = [] if preparation.reduction_ == "none" else [reduction_summary(preparation)]
    show(*aligned([*_sizes(data), *_label_sets(data)]), "", *_labels(data), "", *reduction, *_hubness(X, data))


def _sizes(data: Dataset) -> list[tuple[str, str]]:
    lines = [("Rows", f"{len(data):,}")]
    if data.id_name:
        lines.append(("Identifier", repr(data.id_name)))
    if data.groups is not None:
        lines.append(("Groups", f"{len(np.unique(data.groups)):,}"))
    lines.append(("Features", f"{data.X.shape[1]:,}"))
    lines += column_lines(data.layout, 5)
    return [*lines, ("Missing values", f"{np.isnan(data.X.data if sparse.issparse(data.X) else data.X).sum():,}")]


def _label_sets(data: Dataset) -> list[tuple[str, str]]:
    tags, unknown = data.Y == 1, np.count_nonzero(np.isnan(data.Y))
    in_a_row = tags.sum(axis=1)
    rare = [name for name, count in zip(data.shown_labels, tags.sum(axis=0), strict=True) if count < RARE_BELOW]
    return [
        ("Labels", f"{data.Y.shape[1]:,}"),
        *([("Unknown labels", f"{unknown:,} of {tags.size:,} cells")] if unknown else []),
        ("Label cardinality", f"{in_a_row.mean():.3f} labels per row"),
        ("Distinct label sets", f"{len(np.unique(np.packbits(tags, axis=1), axis=0)):,}"),
        ("Rows without labels", f"{np.count_nonzero(in_a_row == 0):,}"),
        ("Rare labels", f"{len(rare):,} with fewer than {RARE_BELOW} rows" + (f": {listed(rare)}" if rare else "")),
    ]


def _labels(data: Dataset) -> list[str]:
    counts, shares = (data.Y == 1).sum(axis=0), label_frequencies(data.Y, added=0)
    rows = [
        (data.shown_labels[label], f"{counts[label]:,}", f"{shares[label]:.1%}")
        for label in np.argsort(-counts, kind="stable")
    ]
    return aligned([("Label", "Rows", "Share"), *rows], right=(1, 2))


def _hubness(X: np.ndarray, data: Dataset) -> list[str]:
    if len(data) <= NEIGHBORS:
        return [f"Measuring hubness needs more than {NEIGHBORS} rows."]
    columns = [
        (
            f"Hubness, with {NEIGHBORS} nearest neighbours",
            f"Skewness of N{NEIGHBORS} (near 0 without hubs)",
            f"Hubs (neighbours of over {2 * NEIGHBORS} rows)",
            "Anti-hubs (neighbours of no row)",
            "Label disagreement with neighbours",
        )
    ]
    n_lines = len(columns[0]) - np.isnan(data.Y).any()  # the last needs every label
    for title, rows in (("Uncentred", X), ("With --center", UnitCentering().fit_transform(X))):
        found = measure_hubness(rows, data.Y == 1, k=NEIGHBORS)
        counts = f"{len(found.hubs):,}", f"{len(found.antihubs):,}"
        columns.append((title, f"{found.skewness:.2f}", *counts, f"{found.wrong_label_share:.1%}"))
    return aligned(list(zip(*columns, strict=True))[:n_lines], right=(1, 2))
