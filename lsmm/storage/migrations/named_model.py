"""The model of `lsmm fit`, and the nearest-neighbour classifiers."""

from lsmm.storage.migrations import State


def _from_format_1(state: State) -> State:
    """It held no cross-validated scores, and its classifier decided."""
    return state | {"cross_validation": None, "threshold": None, "fitted_thresholds": None}


def _without_groups(state: State) -> State:
    return state | {"groups_": None} if "X_train_" in state else state


STEPS = {
    ("NamedModel", 1): _from_format_1,
    **{(name, 2): _without_groups for name in ("BRKNN", "MLKNN", "SoftKNN")},
}
