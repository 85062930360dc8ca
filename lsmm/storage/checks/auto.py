"""Checks of AutoLSMM. It checks its records itself, as a migration builds them past the reader's checks."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from lsmm._support.threads import thread_count
from lsmm.storage.checks.preparation import TINY, check_rows, check_scaling, flag
from lsmm.storage.shapes import Sizes, classifier_sizes, count, number, require

if TYPE_CHECKING:
    from lsmm.auto.calibration import Calibration, Stretches
    from lsmm.auto.estimator import AutoLSMM
    from lsmm.auto.metric import LearnedMetric
    from lsmm.auto.vote import VoteRule
    from lsmm.auto.voters import Regression, Voters


def _check_vote_rule(rule: "VoteRule") -> None:
    count("n_votes", rule.n_votes)
    number("reach", rule.reach, 0)
    number("least_reach", rule.least_reach, TINY)
    number("rounding", rule.rounding, 0, 1)


def _check_stretches(stretches: "Stretches") -> None:
    for name in ("ridge", "ridge_against_prior", "vote_prior_share", "least_vote", "surest_logit"):
        number(name, getattr(stretches, name), TINY)


def _check_metric(metric: "LearnedMetric", n_features: int = np.iinfo(np.int64).max) -> None:
    sizes = Sizes()
    sizes.indices("a metric's columns", metric.columns, "columns", n_features)
    sizes.floats("a metric's map", metric.map, "columns rank")
    count("a metric's rank", sizes["rank"])
    flag("unit_length", metric.unit_length)
    number("a metric's share", metric.share, 0, 1)


def _check_regression(regression: "Regression", sizes: Sizes | None = None) -> None:
    sizes = Sizes() if sizes is None else sizes
    sizes.floats("the ridge's coefficients", regression.coefficients, "rows labels")
    if regression.metric is not None:
        _check_metric(regression.metric, sizes.get("features", np.iinfo(np.int64).max))


def _check_voters(voters: "Voters", sizes: Sizes | None = None) -> None:
    sizes = Sizes() if sizes is None else sizes
    check_rows(voters.rows, sizes)
    sizes.floats("label_means", voters.label_means, "labels", 0, 1)
    sizes.floats("the linear weights", voters.linear, f"{sizes['features'] + 1} labels")
    number("sharpness", voters.sharpness, TINY)
    number("prior_variance", voters.prior_variance, TINY)
    _check_vote_rule(voters.vote_rule)
    require(isinstance(voters.regressions, list) and voters.regressions, "there is no list of regressions")
    for regression in voters.regressions:
        _check_regression(regression, sizes)


def _check_calibration(calibration: "Calibration", sizes: Sizes | None = None) -> None:
    from lsmm.auto.calibration import N_INPUTS

    sizes = Sizes() if sizes is None else sizes
    sizes.floats("priors", calibration.priors, "labels", TINY, np.nextafter(1, 0))
    sizes.flags("never", calibration.never, "labels")
    sizes.flags("always", calibration.always, "labels")
    sizes.floats("the calibration's means", calibration.means, f"{N_INPUTS}")
    sizes.floats("the calibration's deviations", calibration.deviations, f"{N_INPUTS}", TINY)
    sizes.floats("the shared weights", calibration.shared, f"{N_INPUTS}")
    sizes.indices("related", calibration.related, "labels related", sizes["labels"])
    sizes.floats("the labels' own weights", calibration.own, f"labels {N_INPUTS + sizes['related']}")
    number("related_scale", calibration.related_scale)
    _check_stretches(calibration.stretches)


def _check_auto(model: "AutoLSMM") -> None:
    from lsmm.auto.cross_fit import N_FOLDS
    from lsmm.evaluation.thresholds import parse_rule

    if (sizes := classifier_sizes(model)) is None:
        return
    parse_rule(model.threshold)
    thread_count(model.n_jobs)
    sizes.labels("Y_train_", model.Y_train_)
    count("the number of training rows", sizes["rows"], N_FOLDS)
    check_scaling(model._scaling_, sizes)
    _check_voters(model._voters_, sizes)
    _check_calibration(model._calibration_, sizes)
    require(model._scaling_.sparse == sparse.issparse(model._voters_.rows.values), "the rows do not fit the scaling")
    require(model.settings_["scaling"] == model._scaling_.kind, "settings_ does not fit the scaling")
    flag("unit_length", model.settings_["unit_length"])
    for name in ("sharpness", "ridge"):
        number(name, model.settings_[name], TINY)
    sizes.floats("the macro-F1 thresholds", model._f1_thresholds_, "labels", 0, 1)
    if model._held_out_rows_ is not None or model._held_out_scores_ is not None:
        sizes.indices("the held-out rows", model._held_out_rows_, "scored", sizes["rows"])
        require(sizes["scored"] and (np.diff(model._held_out_rows_) > 0).all(), "the held-out rows are out of order")
        sizes.floats("the held-out scores", model._held_out_scores_, "scored labels", 0, 1)


CHECKS = {
    "AutoLSMM": _check_auto,
    "AutoLSMM.Voters": _check_voters,
    "AutoLSMM.Regression": _check_regression,
    "AutoLSMM.Metric": _check_metric,
    "AutoLSMM.VoteRule": _check_vote_rule,
    "AutoLSMM.Calibration": _check_calibration,
    "AutoLSMM.Stretches": _check_stretches,
}
