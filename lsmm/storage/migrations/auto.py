"""Migrations of AutoLSMM."""

import numpy as np
from scipy import sparse

from lsmm.storage.migrations import State, renamed


def _from_format_1(state: State) -> State:
    """It held no held-out scores, and left to the code the constants that are spelled out here."""
    if "_voters_" not in state:
        return state
    old = state["_voters_"]
    voters = {
        "rows": {"shift": None, "centre": None} | old["rows"],
        "label_means": old["mean"],
        "sharpness": old["sharpness"],
        "regressions": [
            {"metric": metric | {"share": old["learned_share"]}, "coefficients": coefficients}
            for metric, coefficients in zip(old["metrics"], old["coefficients"], strict=True)
        ],
        "vote_rule": {"n_votes": 50, "reach": 0.5, "least_reach": 1e-6, "rounding": 1e-12},
        "linear": old["linear"],
        "prior_variance": 10.0,
    }
    stretches = {
        "ridge": 10.0,
        "ridge_against_prior": 3.0,
        "vote_prior_share": 0.2,
        "least_vote": 0.002,
        "surest_logit": 9.0,
    }
    return state | {
        "settings_": state["settings_"] | {"prior_variance": 10.0, "learned_metric": True},
        "_scaling_": {"quantiles": None} | state["_scaling_"] | {"farthest": 1e12, "shortest": 1e-6},
        "_voters_": voters,
        "_calibration_": state["_calibration_"] | {"stretches": stretches, "related_scale": 4.0},
        "_held_out_rows_": None,
        "_held_out_scores_": None,
    }


def _from_format_2(state: State) -> State:
    """Its held-out scores had met their rows' labels. They go, but the thresholds that came from them stay."""
    if "_voters_" not in state:
        return state
    state = renamed(state, **{name: f"_{name}_" for name in ("scaling", "voters", "calibration")})
    rows, scores = state.pop("_held_out_rows_"), state.pop("_held_out_scores_")
    thresholds = {"macro_f1": state.pop("_f1_thresholds_")}
    if rows is not None:
        thresholds |= _thresholds_of_format_2(state["threshold"], scores.astype(float), state["Y_train_"][rows] == 1)
    dropped = dict.fromkeys(["groups_", "name_matches", "held_out_rows", "held_out_scores"])
    return state | dropped | {"thresholds": thresholds}


def _thresholds_of_format_2(rule: object, scores: np.ndarray, present: np.ndarray) -> State:
    """What the model worked out from its held-out scores whenever it predicted, if its rule was of that kind."""
    name, _, target = (part.strip().replace("o-f1", "o_f1") for part in str(rule).lower().partition("="))
    if name not in ("micro_f1", "precision", "recall") or not present.any():
        return {}
    ranked = np.sort(scores, axis=None)
    levels, counts = (each[::-1] for each in np.unique(scores[present], return_counts=True))
    n_below = np.searchsorted(ranked, levels)
    cuts = np.minimum((levels + ranked[np.maximum(n_below - 1, 0)]) / 2, np.nextafter(levels, -np.inf))
    hits, predicted = np.cumsum(counts), len(ranked) - n_below
    if name == "micro_f1":
        return {name: np.full(scores.shape[1], cuts[np.argmax(hits / (predicted + hits[-1]))])}
    trials, z = predicted if name == "precision" else hits[-1], 1.645
    wilson = (hits + z**2 / 2 - z * np.sqrt(hits * (1 - hits / trials) + z**2 / 4)) / (trials + z**2)
    reached = np.minimum(hits / trials, wilson + 0.03) >= float(target)
    kept = cuts[reached][-1:] if name == "precision" else cuts[reached & (n_below > 0)][:1]
    return {f"{name}={float(target)}": np.full(scores.shape[1], each) for each in kept}


def _from_format_3(state: State) -> State:
    """Its vote went by the regressions' metrics, its linear weights were dense, and its logits were not bent."""
    if "voters" not in state:
        return state
    voters = state["voters"]
    metrics = [each["metric"] for each in voters["regressions"] if each["metric"] is not None]
    return state | {
        "voters": voters | {"metrics": metrics, "linear": sparse.csr_array(voters["linear"])},
        "calibration": state["calibration"] | {"bend": {"knots": np.empty(0), "slopes": np.empty(0)}},
    }


STEPS = {("AutoLSMM", 1): _from_format_1, ("AutoLSMM", 2): _from_format_2, ("AutoLSMM", 3): _from_format_3}
