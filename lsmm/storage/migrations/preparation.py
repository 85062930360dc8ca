"""Migrations of FeaturePreparation."""

from lsmm.storage.migrations import State


def _add_terms(state: State) -> State:
    """Format 1 knew only words, and only dense results."""
    if "n_features_in_" not in state:
        return state
    return state | {"terms_": [], "stays_sparse_": False}


STEPS = {("FeaturePreparation", 1): _add_terms}
