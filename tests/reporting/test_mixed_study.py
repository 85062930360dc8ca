"""A study that refits some methods of a stored study in format 1, and a study that extends both."""

import shutil

import pytest
from made_up_studies import study_tables, table_rows
from studies_in_process import planned, run

from lsmm._support.files import ROOT
from lsmm.errors import InputError
from lsmm.reporting.study import read_study

VOTE = "{name: Vote, classifier: lsmm.BRKNN, settings: {n_neighbors: [2, 6]}}"


def tables_of(folder):
    return study_tables(read_study(folder))


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/tickets.csv", ".")
    shutil.copytree(ROOT / "tests/data/study-v1", "old")
    return run(f"study: mixed\nextends: old\nmethods: [{VOTE}]")


def test_what_format_1_did_not_record_is_said_to_be_missing(mixed):
    tables = tables_of(mixed)
    assert tables["per_label"].header[3:] == ["Vote"]
    assert "kept no counts per label" in tables["per_label"].caption
    marked = {method for (_, method), (time,) in table_rows(tables["training_time"]).items() if "†" in time}
    assert "BR-KNN" in marked and "Vote" not in marked
    assert "several runs" not in tables["training_time"].caption


def test_a_study_on_top_warns_of_times_from_several_runs_and_refuses_a_missing_metric(mixed):
    config = "study: mine\nextends: results/mixed\nmetrics: [micro_f1]\n"
    with pytest.raises(InputError, match="neither micro_f1 nor the predictions"):
        planned(config)
    assert tables_of(run(config + "show: [Vote]"))["overview"].data["micro_f1"].notna().all()
    assert "several runs" in tables_of(run("study: all\nextends: results/mixed"))["training_time"].caption
