"""`lsmm init` and `lsmm run`, and the wheel that must carry the workflow for them."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from lsmm._support.files import ROOT
from lsmm.cli.run import targets_first
from lsmm.errors import InputError


def test_init_copies_the_config_and_never_overwrites(lsmm):
    assert lsmm("init")[:2] == (0, "")
    assert Path("config.yaml").read_bytes() == (ROOT / "config.yaml").read_bytes()
    Path("config.yaml").write_text("mine")
    assert lsmm("init").status == 2
    assert Path("config.yaml").read_text() == "mine"


def test_the_wheel_plans_a_study_in_the_current_folder(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site, folder = tmp_path / "site packages", tmp_path / "my study"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
        assert "lsmm = lsmm.cli:main" in next(site.glob("*.dist-info/entry_points.txt")).read_text()
    bundle = site / "lsmm/bundle"
    shipped = [ROOT / "Snakefile", ROOT / "config.yaml", *ROOT.glob("data/*.csv"), *ROOT.glob("workflow/**/*.*")]
    for path in shipped:
        if path.is_file() and "__pycache__" not in path.parts:
            assert (bundle / path.relative_to(ROOT)).read_bytes() == path.read_bytes()

    folder.mkdir()
    (folder / "config.yaml").write_text("study: mine\ndatasets: [digits]\nmethods: [BR-KNN]\nfolds: 2\n")
    command = [sys.executable, "-m", "lsmm", "run", "--dry-run", "--cores", "1"]
    result = subprocess.run(
        command, cwd=folder, env={**os.environ, "PYTHONPATH": str(site)}, capture_output=True, text=True
    )
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    assert str(bundle / "profiles/default") in output
    assert "results/mine/report.html" in output


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--config a=1 b=2 paper -n", "paper --config a=1 b=2 -n"),
        ("--configfile c.yaml paper results/x/a.json", "paper results/x/a.json --configfile c.yaml"),
        ("scores --configfile c.yaml c.yaml -C a=1", "scores --configfile c.yaml c.yaml -C a=1"),
        ("--default-resources slurm_account=a paper", "paper --default-resources slurm_account=a"),
    ],
)
def test_a_target_may_follow_a_flag_that_takes_many_values(line, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.yaml").write_text("")
    assert targets_first(line.split()) == expected.split()
    with pytest.raises(InputError, match=r"gone\.yaml does not exist"):
        targets_first([*line.split(), "--configfile", "gone.yaml"])
