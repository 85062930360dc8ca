"""Migrations of AutoLSMM."""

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
    names = ("scaling", "voters", "calibration", "f1_thresholds", "held_out_rows", "held_out_scores")
    return renamed(state, **{name: f"_{name}_" for name in names})


STEPS = {("AutoLSMM", 1): _from_format_1, ("AutoLSMM", 2): _from_format_2}
