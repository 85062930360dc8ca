"""Some sentences of docs/results.md are written, not generated. New stored results must still bear them out."""

from dataclasses import replace

import pytest

from lsmm._support.files import REFERENCE
from lsmm.papers.claims import SMALLER, WINS, degenerate_variant_note, judge_claims
from lsmm.papers.reproduction import compare_cells
from lsmm.papers.results_page import upper_bounds
from lsmm.reporting.study import read_study
from lsmm.study.results import open_table, read_table


@pytest.fixture(scope="module")
def study():
    return replace(read_study(REFERENCE), plain_test=True)


@pytest.fixture(scope="module")
def lsmm_cells(study):
    return compare_cells(study).query("metric == 'average_precision' and method in @study.proposed")


def test_lsmm_falls_short_on_three_sets_and_only_one_gap_is_within_the_grids_reach(lsmm_cells):
    assert set(lsmm_cells.query("verdict == 'worse'")["dataset"]) == {"slashdot", "arts", "education"}
    bounds = upper_bounds(read_table(REFERENCE / "upper_bound.csv")).groupby(["method", "dataset"]).max()
    reached = bounds >= lsmm_cells.set_index(["method", "dataset"])["published_mean"][bounds.index]
    assert reached.index[reached].tolist() == [("BR-KNN-LSMM-SE", "education")]


def test_centring_closes_the_gap_on_slashdot_alone(study):
    cells = compare_cells(replace(study, scores=open_table(REFERENCE / "hubness/centered", "scores")))
    cells = cells.query("metric == 'average_precision'").set_index("dataset")
    assert cells.loc[["slashdot", "arts", "education"], "verdict"].tolist() == ["agrees", "worse", "worse"]


def test_birds_is_better_in_about_half_of_the_cells_and_worse_in_none(study):
    shares = compare_cells(study).query("dataset == 'birds'")["verdict"].value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"agrees": 0.5, "better": 0.5}, abs=0.1)


def test_the_variant_degenerates(study):
    assert "LSMM-SE-N degenerates on slashdot, arts and education" in degenerate_variant_note(study)


def test_two_claims_beyond_the_shares_of_wins_are_smaller(study):
    claims = judge_claims(study)
    smaller = claims[(claims["size"] == SMALLER) & (claims["group"] != WINS)]
    assert smaller["claim"].tolist() == [
        "LSMM-CL beats LSMM-CL-N in average precision",
        "LSMM-CL beats LSMM-CL-N in the other metrics",
    ]
