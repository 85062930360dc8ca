import pandas as pd
import pytest

from lsmm.experiments.reference.wall_time import one_fold_a_job, wall_seconds

JOBS = pd.DataFrame(
    [
        ("", "", "split", "", 1),
        ("f", "", "pca", "holdout", 2),
        ("f", "", "pca", "0-1", 3),
        ("f", "A", "search", "holdout", 10),
        ("f", "A", "train", "0-1", 21),
        ("f", "A", "evaluate", "0-1", 5),
        ("f", "Euclidean", "evaluate", "0-1", 7),
    ],
    columns=["preparation", "entry", "rule", "batch", "seconds"],
).assign(dataset="toy")


def test_one_core_takes_the_sum_and_many_take_the_longest_chain():
    assert wall_seconds(JOBS, 1) == 49
    assert wall_seconds(JOBS, 64) == 1 + 2 + 10 + 21 + 5


def test_data_sets_run_side_by_side():
    both = pd.concat([JOBS, JOBS.assign(dataset="other")])
    assert wall_seconds(both, 64) == 39
    assert 49 <= wall_seconds(both, 2) < 98


def test_folds_apart_shorten_the_chain_and_each_pay_for_a_start():
    apart = one_fold_a_job(JOBS)
    assert wall_seconds(apart, 1) == pytest.approx(49 + 4)
    assert wall_seconds(apart, 64) == pytest.approx(1 + 2 + 10 + 11 + 3)
