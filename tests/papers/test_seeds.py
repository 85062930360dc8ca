"""The paper's study under further seeds."""

from dataclasses import replace

import pandas as pd
from made_up_studies import made_up_study, table_rows

from lsmm._support.files import REFERENCE
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.seeds import claims_by_seed, seed_finding, seed_table, stored_claims, wavering_claims
from lsmm.papers.which_study import study_of
from lsmm.study.planning.studies import RESEEDED, Studies


def test_the_repeats_differ_from_the_paper_in_their_seeds_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for overrides, first in (({}, 0), ({"seed": 7, "datasets": "emotions"}, 7)):
        studies = Studies([], overrides)
        paper = studies.target("paper")
        for step, target in enumerate(RESEEDED, 1):
            repeat = studies.target(target)
            assert repeat.config == paper.config | {"seed": first + step, "study": target + studies.suffix}
            assert not {fit.folder for fit in repeat.fits} & {fit.folder for fit in paper.fits}


def test_a_claim_is_counted_over_the_seeds(tmp_path):
    def run(seed, lead):
        def score(dataset, method, metric, fold, settings):
            return 0.5 + lead * ("LSMM" in method) * METRICS[metric].sign

        study = made_up_study(tmp_path / str(seed), ["emotions"], ["Euclidean", "LSMM-SE"], score=score, seed=seed)
        return replace(study, plain_test=True)

    claims = claims_by_seed([run(0, 0.1), run(1, -0.1), run(2, 0.1)])
    rows = {claim: cells for (_, claim), cells in table_rows(seed_table(claims)).items()}
    claim = "LSMM-SE beats Euclidean, with BR-KNN"
    assert len(rows) == 2
    assert rows[claim] == ["2 of 3", "2 of 3", "88.9%", "0.0\N{EN DASH}100.0% won"]
    assert wavering_claims(claims)[0] == f"“{claim}” holds under 2 of 3 seeds."
    assert seed_finding(claims).endswith(
        "0 hold in direction under each of our 3 stored seeds, 2 under some and 0 under none."
    )
    steady = claims[claims["seed"] != 1]
    assert not wavering_claims(steady) and "2 hold in direction under each of our 2" in seed_finding(steady)


def test_the_stored_claims_are_those_of_the_stored_scores():
    studies = [study_of(folder) for folder in (REFERENCE, *sorted(REFERENCE.glob("seed-*")))]
    pd.testing.assert_frame_equal(stored_claims(), claims_by_seed(studies))
