import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from made_up_studies import add_tables, made_up_study, table_rows

from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.claims import PUBLISHED_WINS, claim_findings, claim_table, judge_claims
from lsmm.papers.report import report_of
from lsmm.papers.reproduction import PUBLISHED, compare_cells, departures, reproduction_figure
from lsmm.study.results import read_table

LEARNERS = ["Euclidean", "LM", "LJE", "COMMU", "LIMIC", "LSMM-SE", "LSMM-CL", "LSMM-SE-N", "LSMM-CL-N"]
CLASSIFIERS = ["LIFT", "RELIAB", "WRAP", "HOMI"]


def by_merit(merit):
    def score(dataset, method, metric, fold, settings):
        value = merit(method, metric, settings) + 0.01 * fold
        return value if METRICS[metric].higher_is_better else 1 - value

    return score


def verdicts(study):
    return {claim.claim: (claim.verdict, claim.size, claim.ours) for claim in judge_claims(study).itertuples()}


def test_the_papers_own_figures_fill_all_360_cells_and_agree(tmp_path):
    published = read_table(PUBLISHED).set_index(["dataset", "method", "metric"])["mean"].to_dict()
    datasets = list(dict.fromkeys(key[0] for key in published))
    study = made_up_study(tmp_path, datasets, LEARNERS, CLASSIFIERS, 2, lambda *key: published.get(key[:3], 0.5))
    assert list(compare_cells(study)["verdict"]) == ["agrees"] * 360


def test_differences_in_standard_errors(tmp_path):
    means = {"BR-KNN": 0.200, "ML-KNN": 0.270}
    study = made_up_study(
        tmp_path,
        ["emotions", "mine"],
        ["Euclidean"],
        score=lambda _, method, metric, fold, __: (
            (means[method] if metric == "hamming_loss" else 0.4) + 0.01 * (fold - 1)
        ),
    )
    cells = compare_cells(study)
    assert list(cells["verdict"]) == ["better", "agrees", "worse", "worse"]
    assert cells["standard_errors"].iloc[0] == pytest.approx(-0.063 / np.sqrt(1e-4 / 3 + 0.023**2 / 10 + 1e-6 / 12))
    report_of(tmp_path).write_tables(tmp_path / "tables")
    lines = [" ".join(line.split()) for line in (tmp_path / "tables/reproduction.md").read_text("utf-8").splitlines()]
    assert "| ML-KNN | 0.270 ± 0.010 | 0.262 ± 0.022 | +0.008 | +0.9 | agrees |" in lines
    assert "| emotions | 4 | 1 | 1 | 2 |" in lines
    assert "| Euclidean | 4 | 1 | 1 | 2 |" in lines


def test_a_users_file_named_like_a_benchmark_is_not_compared(tmp_path):
    study = made_up_study(tmp_path, ["emotions"], ["Euclidean", "LSMM-SE"], grids=["sensitivity"])
    own = replace(study, datasets=study.datasets.assign(published=False))
    assert len(compare_cells(study)) == 9
    assert compare_cells(own).empty
    assert claim_table(own) is None


def test_departures_from_the_protocol_are_stated(tmp_path):
    assert departures(made_up_study(tmp_path, ["a"], ["LSMM-SE"], folds=10, grids=["search"])) == []
    folds, fixed = departures(made_up_study(tmp_path, ["a"], ["LSMM-SE"], folds=2))
    assert "2-fold" in folds
    assert "fixed settings" in fixed


def searched_on(folder, lambda1, lambda2):
    study = made_up_study(folder, ["emotions"], ["Euclidean", "LSMM-SE"], folds=10, study="paper-other")
    grids = {"emotions": product(lambda1, lambda2), "mine": product([7, 8], [9])}
    search = pd.DataFrame(
        [
            (dataset, method, json.dumps({"lambda1": one, "lambda2": two}))
            for dataset, grid in grids.items()
            for (one, two), method in product(grid, study.proposed)
        ],
        columns=["dataset", "method", "settings"],
    )
    search = search.assign(**dict.fromkeys(METRICS, 0.5), mean_rank=1, chosen=~search.duplicated(["dataset", "method"]))
    return add_tables(folder, search=search, fits=study.fits.assign(settings=search["settings"][0]))


def test_another_grid_than_the_papers_is_stated_beside_every_published_figure(tmp_path):
    lambda1, lambda2 = [0.1, 1, 10, 100, 1000], [0.001, 0.01, 0.1, 1, 10]
    assert departures(searched_on(tmp_path, lambda1, lambda2)) == []
    study = searched_on(tmp_path, [4, 40000], lambda2)
    (note,) = departures(study)
    assert note.endswith("paper's text: λ₁ takes {4, 40000} where the paper has {0.1, 1, 10, 100, 1000}.")
    report, ((_, _, caption),) = report_of(tmp_path), reproduction_figure(study)
    captions = [
        report.tables[name].caption for name in ("table2", "table4", "reproduction", "reproduction_counts", "claims")
    ]
    assert all(note in text for text in [*captions, caption, report.findings()])


def test_published_shares_are_counts_out_of_54():
    shares = np.array([share for rivals in PUBLISHED_WINS.values() for share in rivals.values()])
    np.testing.assert_allclose(np.round(shares * 0.54) / 0.54, shares, atol=0.05)


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "does not hold")])
def test_every_claim_can_hold_and_can_fail(tmp_path, sign, verdict):
    def merit(method, metric, settings):
        level = 0.3 if method.endswith(("LSMM-SE", "LSMM-CL")) else 0 if method.endswith("KNN") else 0.1
        slope = 0.05 * np.log10(settings["lambda1"] * settings["lambda2"]) if settings and sign > 0 else 0
        return 0.5 + sign * level + slope

    study = made_up_study(tmp_path, ["emotions"], LEARNERS, CLASSIFIERS, score=by_merit(merit), grids=["sensitivity"])
    claims = judge_claims(study)
    against_commu = claims["claim"].str.contains("COMMU")
    assert list(claims["verdict"][against_commu]) == ["not testable"] * 4
    assert list(claims["verdict"][~against_commu]) == [verdict] * 28
    assert list(claims["size"]).count("as claimed") == (22 if sign > 0 else 0)
    assert not claims["claim"].str.contains("WRAP").any()


def test_a_share_over_ten_points_short_is_smaller_though_its_direction_holds(tmp_path):
    def merit(method, metric, settings):
        return 0.7 if "LSMM" in method and metric != "coverage" else 0.5

    study = made_up_study(tmp_path, ["emotions", "mine"], ["Euclidean", "LSMM-SE"], score=by_merit(merit))
    found = verdicts(study)
    assert found["LSMM-SE beats Euclidean, with BR-KNN"] == ("holds", "as claimed", "83.3% (5 / 1 / 0)")
    assert found["LSMM-SE beats Euclidean, with ML-KNN"] == ("holds", "smaller", "83.3% (5 / 1 / 0)")
    table = claim_table(study)
    assert len(table_rows(table)) == 2
    assert "data for 30 of the 32" in table.caption


def test_matching_or_beating_fails_with_5_losses_in_12_and_is_named(tmp_path):
    def merit(method, metric, settings):
        behind = method == "ML-KNN-LSMM-CL" and metric != "coverage"
        return 0.5 if method == "LIFT" else 0.4 if behind else 0.6

    study = made_up_study(tmp_path, ["emotions"], ["LSMM-SE", "LSMM-CL"], ["LIFT"], score=by_merit(merit))
    assert claim_findings(study) == [
        "The study tests 2 of the paper's 32 claims. The direction holds in 1.",
        "This claim does not hold: “ML-KNN with LSMM matches or beats LIFT”. Ours: 41.7% lost (7 / 0 / 5).",
    ]


def test_sensitivity_is_judged_for_each_lambda_and_only_on_the_folds(tmp_path):
    score = by_merit(lambda method, metric, settings: 0.5 + 0.001 * settings.get("lambda1", 0))
    on_folds = verdicts(made_up_study(tmp_path, ["image"], ["LSMM-SE"], score=score, grids=["sensitivity"]))
    on_holdout = verdicts(made_up_study(tmp_path, ["image"], ["LSMM-SE"], score=score, grids=["search"]))
    assert list(on_folds.values())[-2:] == [
        ("holds", "", "range 0.099, SD 0.010 (image)"),
        ("does not hold", "", "range 0.000, SD 0.010 (image)"),
    ]
    assert {verdict for verdict, *_ in on_holdout.values()} == {"not tested"}


def test_a_claim_about_several_rivals_names_those_that_ran(tmp_path):
    found = verdicts(made_up_study(tmp_path, ["image"], ["Euclidean", "LJE"], ["LIFT"], score=lambda *_: 0.5))
    assert found["BR-KNN is improved by LJE"] == ("does not hold", "", "0 / 6 / 0")
    assert found["Euclidean ML-KNN is worse than LIFT"] == ("does not hold", "", "0 / 6 / 0")


def test_the_claims_count_the_papers_metrics_alone(tmp_path):
    study = made_up_study(tmp_path, ["image"], ["Euclidean", "LSMM-SE"], score=lambda *_: 0.5)
    added = study.scores.query("metric == 'macro_f1'").assign(metric="micro_f1")
    study = add_tables(tmp_path, {"metrics": {"micro_f1": ["Micro-F1", True]}}, scores=pd.concat([study.scores, added]))
    assert len(study.metrics) == 7
    assert verdicts(study)["LSMM-SE beats Euclidean, with BR-KNN"][2] == "0.0% (0 / 6 / 0)"


def test_a_variant_that_degenerates_is_named_with_its_data_sets(tmp_path):
    def score(dataset, method, *_):
        return 0.7 if (dataset, method) == ("arts", "BR-KNN-LSMM-SE-N") else 0.5  # predicting no label gives 0.3

    study = made_up_study(tmp_path, ["image", "arts"], LEARNERS[-4:], score=score, study="paper")
    for table in (claim_table(study), report_of(tmp_path).tables["table4"]):
        assert "Our LSMM-SE-N degenerates on arts, with" in table.caption
        assert "LSMM-CL-N degenerates" not in table.caption
