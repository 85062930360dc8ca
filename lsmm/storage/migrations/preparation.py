"""Migrations of FeaturePreparation."""

from lsmm.storage.migrations import State


def _from_format_1(state: State) -> State:
    """It knew only words, and only dense results."""
    fitted = {"terms_": [], "stays_sparse_": False} if "n_features_in_" in state else {}
    return state | {"keep_sparse": False, "rich_text": False} | fitted


STEPS = {("FeaturePreparation", 1): _from_format_1}
