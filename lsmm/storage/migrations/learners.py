"""Migrations of the metric learners."""

from lsmm.storage.migrations import State, renamed


def _lsmm_from_format_2(state: State) -> State:
    """A rank of None meant "full", and only a partition into clusters had their centres."""
    state = renamed(state, centres="_centres_", rows_digest="_rows_")
    if state["n_components"] is None:
        state["n_components"] = "full"
    if "n_features_in_" in state and state["partition"] == "semantic":
        state |= {"centres": None, "rows_digest": None}
    return state


STEPS = {("LSMM", 2): _lsmm_from_format_2}
