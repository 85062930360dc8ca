"""The model of `lsmm fit`, and the nearest-neighbour classifiers."""

from collections import Counter

import numpy as np
from scipy import sparse

from lsmm.storage.migrations import State


def _from_format_1(state: State) -> State:
    """It held no cross-validated scores, and its classifier decided."""
    return state | {"cross_validation": None, "threshold": None, "fitted_thresholds": None}


def _from_format_2(state: State) -> State:
    """It kept no groups, and left a row without a known word to its classifier.

    Its cross-validation parted copies, so it is no ground for a new rule where rows repeat. The scores of those rows
    are dropped, and all if they are most, so that the classifier holds its rows out anew.
    """
    if (scored := state["cross_validation"]) and (rows := _training_rows(state)):
        counts = Counter(rows)
        kept = np.array([counts[rows[row]] == 1 for row in scored["rows"]])
        scored = {name: values[kept] for name, values in scored.items()} if kept.mean() > 0.5 else None
    return (
        state | {"cross_validation": scored} | dict.fromkeys(["groups", "blank", "frequencies", "encoder", "matcher"])
    )


def _training_rows(state: State) -> list[object]:
    """Something for each row that its copies share, as far as the file tells."""
    classifier = state["classifier"]
    while classifier.name == "sklearn.Pipeline":
        classifier = classifier.state["steps"][-1][1]
    X = classifier.state.get("X_train_")
    if voters := classifier.state.get("voters"):
        X = sparse.hstack([sparse.csr_array(voters["rows"]["dense"]), voters["rows"]["rest"]], "csr")
    if X is None:
        return [row if text.endswith("...") else text for row, text in enumerate(state["excerpts"] or [])]
    if isinstance(X, np.ndarray):
        return [hash(row.tobytes()) for row in X]
    cells = zip(np.split(X.indices, X.indptr[1:-1]), np.split(X.data, X.indptr[1:-1]), strict=True)
    return [hash(columns.tobytes() + values.tobytes()) for columns, values in cells]


def _without_groups(state: State) -> State:
    return state | {"groups_": None} if "X_train_" in state else state


STEPS = {
    ("NamedModel", 1): _from_format_1,
    ("NamedModel", 2): _from_format_2,
    **{(name, 2): _without_groups for name in ("BRKNN", "MLKNN", "SoftKNN")},
}
