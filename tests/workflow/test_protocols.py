"""The real workflow on a given split, and what it redoes when its inputs or its report change."""

import json
import os
import re
from collections import Counter

import numpy as np
import pytest
import slow_twins

from lsmm._support.files import ROOT
from lsmm.study.results import open_table, read_provenance

# Snakemake would take the braces for a wildcard.
CONFIG = """
datasets: [{name: toy, path: train.arff, test: "test {2024}.arff"}]
split: given
methods: [BR-KNN, ML-KNN]
sensitivity: [{method: BR-KNN, settings: {neighbors: [1, 10]}}]
"""
HEADER = "@relation toy\n" + "".join(f"@attribute x{column} numeric\n" for column in range(4))
LABELS = "".join(f"@attribute y{label} {{0,1}}\n" for label in range(3))
XML = "<labels>" + "".join(f'<label name="y{label}"/>' for label in range(3)) + "</labels>"
FITTING = {"split", "pca", "evaluate", "sweep"}


@pytest.fixture(scope="module")
def snakemake(output_of):
    def jobs_of_each_rule(folder, *config, dry=False):
        options = ["-n", "--config"] if dry else ["--config"]
        output = output_of(
            folder, "snakemake", "-s", ROOT / "Snakefile", "-c1", "scores", *options, "study=007", *config
        )
        return Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))

    return jobs_of_each_rule


@pytest.fixture(scope="module")
def folder(tmp_path_factory, snakemake):
    folder = tmp_path_factory.mktemp("given") / "in {braces}"
    folder.mkdir()
    X, Y = slow_twins.random_problem(0, n=60, d=4)
    for name, rows in {"train": slice(40), "test {2024}": slice(40, None)}.items():
        table, header = np.column_stack([X[rows], Y[rows]]), f"{HEADER}{LABELS}@data"
        np.savetxt(folder / f"{name}.arff", table, "%g", ",", header=header, comments="")
        (folder / f"{name}.xml").write_text(XML)
    # Too large for Snakemake to look at its content by itself.
    with (folder / "train.arff").open("a") as file:
        file.write("% a comment\n" * 100_000)
    (folder / "config.yaml").write_text(CONFIG)
    snakemake(folder)
    return folder


def test_the_split_is_scored_resampled_and_swept(folder):
    scores, resampled, swept, jobs = (
        open_table(folder / "results/007", name) for name in ("all_metrics", "bootstrap", "sweeps", "jobs")
    )
    assert scores[["method", "fold"]].to_numpy().tolist() == [["BR-KNN", 0], ["ML-KNN", 0]]
    assert len(resampled) == 2000
    assert swept["brier"][0] != swept["brier"][1] == scores["brier"][0]
    assert jobs["rule"].tolist() == ["split", "pca", "evaluate", "sweep", "measure"]
    assert "test {2024}.arff" in json.dumps(read_provenance(folder / "results/007")["checksums"])


def test_a_newer_date_and_another_report_refit_nothing(folder, snakemake):
    (folder / "train.arff").touch()
    jobs = snakemake(folder, "metrics=ndcg_at_2", "show=BR-KNN", "control=ML-KNN", dry=True)
    assert set(jobs) == {"measure", "collect", "scores"}


def test_other_content_under_an_older_date_redoes_the_work(folder, snakemake):
    companion = folder / "test {2024}.xml"
    companion.write_text(XML.replace('<label name="y0"/>', ""))
    os.utime(companion, (0, 0))
    assert set(snakemake(folder, dry=True)) >= FITTING
    companion.write_text(XML)
