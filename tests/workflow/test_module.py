"""The workflow as a `module` of another Snakefile."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lsmm._support.files import ROOT
from lsmm.errors import InputError
from lsmm.study.planning.module import module_config


def snakemake(folder, *arguments, status=0):
    command, environment = [sys.executable, "-m", "snakemake", *arguments], {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def parent(tmp_path):
    shutil.copy(ROOT / "examples/tickets.csv", tmp_path)
    ignored = shutil.ignore_patterns("results", ".snakemake")
    return shutil.copytree(ROOT / "examples/parent", tmp_path / "parent", ignore=ignored)


def test_the_example_studies_a_file_that_its_own_rule_makes(parent):
    snakemake(parent, "--cores", "1")
    assert list(pd.read_csv(parent / "results/mean_scores.csv")["method"]) == ["BR-KNN", "ML-KNN"]
    made = pd.read_csv(parent / "results/long_tickets.csv")
    assert len(pd.read_csv(parent / "results/tickets/folds.csv")) == len(made) < 120
    assert not (parent / "results/tickets/report.html").exists()  # the parent's default target still holds
    assert "Nothing to be done" in snakemake(parent, "--dry-run")


def test_without_a_config_it_plans_the_default_study_beside_the_parent_s_file(parent):
    lines = ["from lsmm.study import SNAKEFILE", "module lsmm:", "  snakefile: SNAKEFILE", "use rule * from lsmm"]
    (parent / "Snakefile").write_text("\n".join(lines) + "\n")
    assert re.search(r"rule all:\s+input: results/default/report.html", snakemake(parent, "--dry-run"))


def test_a_prefix_is_refused_with_the_way_out(parent):
    snakefile = parent / "Snakefile"
    snakefile.write_text(snakefile.read_text().replace("module lsmm:\n", "module lsmm:\n    prefix: 'mine'\n"))
    assert "cannot move results/ to mine/results/" in snakemake(parent, "--dry-run", status=1)


def test_the_parent_s_keys_are_refused_unless_validation_is_skipped():
    given = {"samples": "s.tsv", "datasets": ({"name": "D", "path": Path("d.csv")},)}
    with pytest.raises(InputError, match=r"unknown key 'samples'.*give the module a section"):
        module_config(given, skip_unknown_keys=False)
    assert module_config(given, skip_unknown_keys=True) == {"datasets": [{"name": "D", "path": "d.csv"}]}
