"""Migrations of AutoLSMM."""

from lsmm.storage.migrations import State


def _into_records(state: State) -> State:
    """Format 1 held dicts and no held-out scores, and left to the code the constants that are spelled out here."""
    from lsmm.auto.calibration import Calibration, Stretches
    from lsmm.auto.metric import LearnedMetric
    from lsmm.auto.vote import VoteRule
    from lsmm.auto.voters import Regression, Voters
    from lsmm.preparation.rows import Rows
    from lsmm.preparation.scaling import Scaling

    if "_voters_" not in state:
        return state
    old = state["_voters_"]
    voters = Voters(
        rows=Rows(**old["rows"]),
        label_means=old["mean"],
        sharpness=old["sharpness"],
        regressions=[
            Regression(LearnedMetric(**metric, share=old["learned_share"]), coefficients)
            for metric, coefficients in zip(old["metrics"], old["coefficients"], strict=True)
        ],
        vote_rule=VoteRule(n_votes=50, reach=0.5, least_reach=1e-6, rounding=1e-12),
        linear=old["linear"],
        prior_variance=10.0,
    )
    stretches = Stretches(ridge=10.0, ridge_against_prior=3.0, vote_prior_share=0.2, least_vote=0.002, surest_logit=9.0)
    return state | {
        "settings_": state["settings_"] | {"prior_variance": 10.0, "learned_metric": True},
        "_scaling_": Scaling(**{"quantiles": None} | state["_scaling_"], farthest=1e12, shortest=1e-6),
        "_voters_": voters,
        "_calibration_": Calibration(**state["_calibration_"], stretches=stretches, related_scale=4.0),
        "_held_out_rows_": None,
        "_held_out_scores_": None,
    }


STEPS = {("AutoLSMM", 1): _into_records}
