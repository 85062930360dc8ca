"""The model of `lsmm fit`."""

from lsmm.storage.migrations import State


def _from_format_1(state: State) -> State:
    """It held no cross-validated scores, and its classifier decided."""
    return state | {"cross_validation": None, "threshold": None, "fitted_thresholds": None}


STEPS = {("NamedModel", 1): _from_format_1}
