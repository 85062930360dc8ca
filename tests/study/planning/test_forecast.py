import csv
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lsmm._support.files import REFERENCE
from lsmm.datasets.catalog import known_datasets
from lsmm.study.planning import forecast as forecasting
from lsmm.study.planning.studies import Studies

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wildcards_of(fit):
    return dict(zip(("data", "features", "fit"), Path(fit.folder).parts[-3:], strict=True))


def forecast(cores=1, **config):
    """Of the features, the search and the folds of one method on one data set."""
    studies = Studies([], {}, {"methods": ["BR-KNN-LSMM-SE"], **config})
    study = studies.target()
    [fit] = study.fits
    wildcards = wildcards_of(fit)
    features = {key: wildcards[key] for key in ("data", "features")}
    jobs = [("search", wildcards | {"batch": batch}) for batch in fit.search_batches(study.batches)]
    for batch in study.batches:
        jobs += [("pca", features | {"batch": batch}), ("train", wildcards | {"batch": batch})]
    return forecasting.forecast(studies, jobs, cores)


def durations(line):
    return [float(number) * SECONDS[unit] for number, unit in re.findall(r"(\d+) (seconds|minutes|hours)", line)]


def own_data(rows):
    random = np.random.default_rng(0)
    np.savez(f"{rows}.npz", X=random.normal(size=(rows, 50)).astype("f4"), Y=random.random((rows, 20)) < 0.3)
    return [{"name": "Mine", "path": f"{rows}.npz"}]


def test_a_stored_data_set_needs_no_download_and_takes_about_its_stored_time():
    with (REFERENCE / "jobs.csv").open() as file:
        jobs = [job for job in csv.DictReader(file) if (job["dataset"], job["entry"]) == ("arts", "LSMM-SE")]
    line = forecast(datasets=["arts"])
    assert 0.3 < durations(line)[0] / sum(float(job["cpu_seconds"]) for job in jobs) < 1.3
    assert "140 MB of disk" in line  # ten folds of 5,000 rows and 347 components


def test_it_grows_with_the_rows_the_repeats_and_the_grid():
    small, large = own_data(1000), own_data(8000)
    [base] = durations(forecast(datasets=large))
    assert durations(forecast(datasets=small))[0] < base / 2
    assert durations(forecast(datasets=large, repeats=5))[0] > 2 * base
    assert durations(forecast(datasets=large, settings={"LSMM-SE": {"lambda1": 1, "lambda2": 1}}))[0] < 0.7 * base


def test_more_cores_do_not_shorten_the_longest_job(monkeypatch):
    monkeypatch.setattr(forecasting.os, "cpu_count", lambda: 64)
    total, wall = durations(forecast(cores=64, datasets=["arts"]))
    assert total / 3 < wall < total


def test_a_method_of_one_s_own_counts_as_a_middling_one():
    own = {"name": "Mine", "classifier": "sklearn.tree.DecisionTreeClassifier"}
    seconds = [durations(forecast(datasets=["arts"], methods=[each]))[0] for each in ("HOMI", own, "BR-KNN-LSMM-SE")]
    assert seconds == sorted(set(seconds))


def test_an_unknown_size_is_not_guessed_and_a_lack_of_room_is_told(monkeypatch):
    assert "depend on the size of Mine" in forecast(datasets=[{"name": "Mine", "path": "not yet made.csv"}])
    monkeypatch.setattr(forecasting.shutil, "disk_usage", lambda _: SimpleNamespace(free=5e6))
    assert forecast(datasets=["arts"]).endswith("Only 5 MB is free.")


def test_every_named_data_set_has_a_size_and_those_that_need_no_download_have_their_own():
    for data in Studies([], {"datasets": list(known_datasets())}).target().data:
        size = forecasting._size(data)
        assert size.rows > 0 and (data.inputs or size == forecasting._size_by_reading(data))


def test_embedding_counts():
    studies = Studies([], {}, {"datasets": [{"name": "robotics", "encoder": "all-MiniLM-L6-v2"}]})
    line = forecasting.forecast(studies, [("embed", {"embedded": key}) for key in studies.embedded], 1)
    assert line == "This needs roughly 3 minutes of CPU time and 3 MB of disk."


def test_a_sweep_costs_its_fits_and_not_its_stored_job_for_each_value():
    studies = Studies([], {}, {"datasets": ["emotions"], "methods": ["BR-KNN-LSMM-SE"], "sensitivity": ["emotions"]})
    [fit] = studies.target().fits
    wildcards = wildcards_of(fit) | {"batch": "0-9"}
    [sweeps] = [key for key, each in studies.sweeps.items() if each]
    size = forecasting._size(fit.data)
    sweep, train = (
        forecasting._work(studies, rule, wildcards | {"sweeps": sweeps}, size) for rule in ("sweep", "train")
    )
    assert sweep.seconds == pytest.approx(25 * train.seconds)
