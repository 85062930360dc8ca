"""The way from a learner to a paper in docs/studies.md, run as a reader would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

from lsmm._support.files import ROOT

PAGE = (ROOT / "docs/studies.md").read_text(encoding="utf-8").split("## From your own learner")[1]
FILES = dict(re.findall(r"[Ss]ave\s(?:it|this)\sas\s`(.*?)`\.\n\n```\w+\n(.*?)```", PAGE, re.DOTALL))
COMMANDS = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines()


def run(folder, commands, **environment):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command in commands:
        env = {**os.environ, "PATH": path, **environment}
        done = subprocess.run(command.split(), cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shared):
    folder = tmp_path_factory.mktemp("researcher")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    commands = [command for command in COMMANDS if not command.startswith("pdflatex")]
    run(folder, commands, LSMM_DATA_MIRROR=str(shared / "data"))
    return folder


def test_the_study_has_the_controls_marks_and_a_supplement_with_no_path(folder):
    study = folder / "results/mine"
    scores = pd.read_csv(study / "tables/scores.csv").set_index(["dataset", "method", "metric"])
    assert len(scores) == 2 * 4 * 6
    assert scores.loc[("emotions", "BR-KNN", "average_precision"), "outcome_of_control"] == "win"
    with ZipFile(study / "supplement.zip") as archive:
        assert archive.read("my_learner.py").decode() == FILES["my_learner.py"]
        assert archive.read("results/mine/folds.csv") == (study / "folds.csv").read_bytes()
        for name in archive.namelist():
            assert not [path for path in (folder, ROOT) if bytes(path) in archive.read(name)], name


def test_snakemakes_report_holds_the_tables_and_figures_with_their_captions(folder):
    run(folder, ["lsmm run --report snakemake.html"])
    page = (folder / "snakemake.html").read_text("utf-8")
    assert all(text in page for text in ["Study mine", "scores.html", "label_f1.png", "overlapping training folds"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with the packages booktabs and graphicx")
def test_the_paper_compiles(folder):
    log = run(folder, [command for command in COMMANDS if command.startswith("pdflatex")])
    assert "Output written on paper.pdf" in log
    assert not re.search("undefined|Overfull|too large", log)
