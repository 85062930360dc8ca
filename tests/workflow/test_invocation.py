"""What the workflow takes from its caller: `--config`, or another Snakefile of which it is a `module`."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from snakemake.cli import parse_config

from lsmm._support.files import ROOT
from lsmm.errors import InputError
from lsmm.study.planning.config import as_typed, module_config
from lsmm.study.planning.studies import Studies


@pytest.fixture
def parent(tmp_path):
    shutil.copy(ROOT / "examples/tickets.csv", tmp_path)
    ignored = shutil.ignore_patterns("results", ".snakemake")
    return shutil.copytree(ROOT / "examples/parent", tmp_path / "parent", ignore=ignored)


def test_the_example_studies_a_file_that_its_own_rule_makes(parent, output_of):
    output_of(parent, "snakemake", "--cores", "1")
    assert list(pd.read_csv(parent / "results/mean_scores.csv")["method"]) == ["BR-KNN", "ML-KNN"]
    made = pd.read_csv(parent / "results/long_tickets.csv")
    assert len(pd.read_csv(parent / "results/tickets/folds.csv")) == len(made) < 120
    assert "ML-KNN" in (parent / "results/tickets/tables/scores.tex").read_text()
    assert not (parent / "results/tickets/figures").exists()
    assert not (parent / "results/tickets/report.html").exists()  # the parent's default target still holds
    assert "Nothing to be done" in output_of(parent, "snakemake", "--dry-run")


def test_without_a_config_it_plans_the_default_study_beside_the_parent_s_file(parent, output_of):
    lines = ["from lsmm.study import SNAKEFILE", "module lsmm:", "  snakefile: SNAKEFILE", "use rule * from lsmm"]
    (parent / "Snakefile").write_text("\n".join(lines) + "\n")
    assert re.search(r"rule all:\s+input: results/default/report.html", output_of(parent, "snakemake", "--dry-run"))


def test_a_prefix_is_refused_with_the_way_out(parent, output_of):
    snakefile = parent / "Snakefile"
    snakefile.write_text(snakefile.read_text().replace("module lsmm:\n", "module lsmm:\n    prefix: 'mine'\n"))
    assert "cannot move results/ to mine/results/" in output_of(parent, "snakemake", "--dry-run", status=1)


def test_the_parent_s_keys_are_refused_unless_validation_is_skipped():
    given = {"samples": "s.tsv", "datasets": ({"name": "D", "path": Path("d.csv")},)}
    with pytest.raises(InputError, match=r"unknown key 'samples'.*give the module a section"):
        module_config(given, skip_unknown_keys=False)
    assert module_config(given, skip_unknown_keys=True) == {"datasets": [{"name": "D", "path": "d.csv"}]}


def test_a_folder_s_name_that_the_parent_s_yaml_made_a_number_is_refused():
    with pytest.raises(InputError, match=r"`study` names a folder, but arrived as 1\.1.*quotes"):
        module_config({"study": 1.10}, skip_unknown_keys=False)


@pytest.mark.parametrize("name", ["1.10", "2025_01", "007", "1e3", "nan", "true", "12", "plain"])
def test_names_in_config_stay_as_typed_and_numbers_are_numbers(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ["study=first", f"study='{name}'", f"mirror={name}", "folds=03", "holdout=.20", "center=True"]
    config = Studies([], as_typed(parse_config(arguments), arguments)).target().config
    assert [config[key] for key in ("study", "mirror", "folds", "holdout", "center")] == [name, name, 3, 0.2, True]
