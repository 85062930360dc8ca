"""The paper's study under further seeds."""

from dataclasses import replace

from made_up_studies import made_up_study, table_rows

from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.seeds import seed_table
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
            return 0.5 + lead * ("LSMM" in method) * (1 if METRICS[metric].higher_is_better else -1)

        study = made_up_study(tmp_path / str(seed), ["emotions"], ["Euclidean", "LSMM-SE"], score=score, seed=seed)
        return replace(study, plain_test=True)

    table = seed_table([run(0, 0.1), run(1, -0.1), run(2, 0.1)])
    rows = {claim: cells for (_, claim), cells in table_rows(table).items()}
    assert table.header[3:] == ["Seed 0", "Seed 1", "Seed 2"]
    assert len(rows) == 2
    won, lost = "100.0% (6 / 0 / 0)", "0.0% (0 / 0 / 6)"
    assert rows["LSMM-SE beats Euclidean, with BR-KNN"] == ["2 of 3", "88.9%", won, lost, won]
