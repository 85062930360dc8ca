import json

import numpy as np
import pytest
from made_up_studies import made_up_study, table_rows

from lsmm.errors import InputError
from lsmm.papers.reference.comparison import compare_with_reference, count_table
from lsmm.study.planning.config import defaults


def stored(folder, means, datasets=("emotions",), spread=0.01, **config):
    def score(dataset, method, metric, fold, settings):
        return means.get((method, metric), 0.5) + spread * (fold - 1)

    made_up_study(folder, list(datasets), ["Euclidean"], score=score)
    (folder / "provenance.json").write_text(json.dumps({"format_version": 1, "config": defaults() | config}))
    return folder


def test_differences_are_in_standard_errors_and_judged_by_the_metrics_direction(tmp_path):
    means = {("BR-KNN", "hamming_loss"): 0.45, ("BR-KNN", "macro_f1"): 0.45, ("ML-KNN", "coverage"): 0.51}
    mine = stored(tmp_path / "mine", means, ["emotions", "birds"], seed=1)
    cells = compare_with_reference([mine], stored(tmp_path / "reference", {}))
    changed = cells.set_index(["method", "metric"]).loc[list(means)]
    assert list(changed["verdict"]) == ["better", "worse", "agrees"]
    assert list(changed["standard_errors"]) == pytest.approx(np.array([-0.05, -0.05, 0.01]) / np.sqrt(2e-4 / 3))
    assert table_rows(count_table(cells)) == {("", "mine"): ["seed", "12", "9", "10", "1", "1", "6.1"]}


def test_scores_that_never_vary_agree_only_if_equal(tmp_path):
    mine = stored(tmp_path / "mine", {("BR-KNN", "macro_auc"): 0.6}, spread=0)
    cells = compare_with_reference([mine], stored(tmp_path / "reference", {}, spread=0))
    assert cells["verdict"].value_counts().to_dict() == {"agrees": 11, "better": 1}


def test_nothing_in_common_is_an_error_with_a_way_out(tmp_path):
    mine = stored(tmp_path / "mine", {}, ["my file"])
    with pytest.raises(InputError, match="such as the target paper-quick"):
        compare_with_reference([mine], stored(tmp_path / "reference", {}, ["emotions", "my file"]))
