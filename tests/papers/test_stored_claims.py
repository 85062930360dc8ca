"""Some sentences of the README and of docs/results.md are not generated. New stored results must bear them out."""

from dataclasses import replace

import pytest

from lsmm._support.files import REFERENCE, ROOT
from lsmm.papers.claims import COMPARABLE, FAILS, SLACK, SMALLER, WINS, degenerate_variant_note, judge_claims
from lsmm.papers.costs import gains, slashdot_losses, within_reach
from lsmm.papers.first_screen import first_screen
from lsmm.papers.reproduction import agreement_findings, compare_cells
from lsmm.papers.rivals import published_loss_share, win_shares
from lsmm.papers.seeds import seed_finding, stored_claims
from lsmm.reporting.scores import overall_means
from lsmm.reporting.study import read_study
from lsmm.study.results import open_table, read_table


@pytest.fixture(scope="module")
def study():
    return replace(read_study(REFERENCE), plain_test=True)


@pytest.fixture(scope="module")
def lsmm_cells(study):
    return compare_cells(study).query("metric == 'average_precision' and method in @study.proposed")


def test_the_readmes_headline_gives_the_figures_of_the_reports_first_screen(study):
    readme = " ".join((ROOT / "README.md").read_text("utf-8").replace("**", "").split())
    verdict = first_screen(study, [])[0]
    for sentence in (verdict.text, *agreement_findings(study), seed_finding(stored_claims())):
        assert sentence in readme
    assert set(judge_claims(study).set_index("group").loc[COMPARABLE, "verdict"]) == {FAILS}
    means = overall_means(study)["average_precision"]
    names = {
        "AutoLSMM": "AutoLSMM",
        "SoftKNN-VoteLSMM": "SoftKNN with VoteLSMM",
        "Kernel-ridge": "kernel ridge",
        "Logistic": "logistic regression",
        "BR-KNN-LSMM-SE": "BR-KNN with LSMM-SE",
        "BR-KNN": "plain BR-KNN",
    }
    for method, name in names.items():
        assert f"{means[method]:.3f} for {name}".lstrip("0") in readme


def test_the_departures_start_from_the_stored_fit_and_explain_little(study):
    ours = read_table(REFERENCE / "departures.csv").query("undone == 'none'")
    stored = ours.merge(study.scores.query("metric == 'average_precision'"))
    assert stored["average_precision"].tolist() == pytest.approx(stored["value"].tolist()) and len(stored) == 2
    assert gains().to_numpy().max() < 0.01
    gaps = slashdot_losses().eval("authors - published").abs()
    assert gaps["BR-KNN"] < 0.001 and gaps["BR-KNN-LSMM-SE"] > 0.01


def test_stronger_rivals_cost_more_wins_than_a_weaker_lsmm_and_table_3_fails_its_own_claim(study):
    shares = win_shares(study)
    assert shares.ours < shares.with_our_rivals < shares.with_our_lsmm < shares.published
    assert published_loss_share() > SLACK / 100


def test_lsmm_falls_short_on_three_sets_and_only_one_gap_is_within_the_grids_reach(lsmm_cells):
    assert set(lsmm_cells.query("verdict == 'worse'")["dataset"]) == {"slashdot", "arts", "education"}
    reached = within_reach()
    assert reached.index[reached].tolist() == [("BR-KNN-LSMM-SE", "education")]


def test_centring_closes_the_gap_on_slashdot_alone(study):
    cells = compare_cells(replace(study, scores=open_table(REFERENCE / "hubness/centered", "scores")))
    cells = cells.query("metric == 'average_precision'").set_index("dataset")
    assert cells.loc[["slashdot", "arts", "education"], "verdict"].tolist() == ["agrees", "worse", "worse"]


def test_birds_is_better_in_about_half_of_the_cells_and_worse_in_none(study):
    shares = compare_cells(study).query("dataset == 'birds'")["verdict"].value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"agrees": 0.5, "better": 0.5}, abs=0.1)


def test_rescaling_alone_beats_lsmm_on_birds_and_emotions(study):
    means = study.summary.query("metric == 'average_precision'").pivot(index="dataset", columns="method", values="mean")
    leads = means["BR-KNN-Standardized"] > means[["BR-KNN-LSMM-SE", "BR-KNN-LSMM-CL"]].max(axis=1)
    assert set(means.index[leads]) == {"birds", "emotions"}


def test_the_variant_degenerates(study):
    assert "LSMM-SE-N degenerates on arts," in degenerate_variant_note(study)


def test_two_claims_beyond_the_shares_of_wins_are_smaller(study):
    claims = judge_claims(study)
    smaller = claims[(claims["size"] == SMALLER) & (claims["group"] != WINS)]
    assert smaller["claim"].tolist() == [
        "LSMM-CL beats LSMM-CL-N in average precision",
        "LSMM-CL beats LSMM-CL-N in the other metrics",
    ]
