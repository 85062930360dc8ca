"""Migrations of FeaturePreparation."""

import numpy as np

from lsmm.storage.migrations import State


def _from_format_1(state: State) -> State:
    """It knew only words, and only dense results."""
    fitted = {"terms_": [], "stays_sparse_": False} if "n_features_in_" in state else {}
    return state | {"keep_sparse": False, "rich_text": False} | fitted


def _from_format_2(state: State) -> State:
    """It knew no embeddings, and took any value of `standardize` as yes or no."""
    fitted = {"embedding_mean_": np.empty(0)} if "n_features_in_" in state else {}
    return state | {"standardize": bool(state["standardize"]), "embedding_weight": 1.0} | fitted


STEPS = {("FeaturePreparation", 1): _from_format_1, ("FeaturePreparation", 2): _from_format_2}
