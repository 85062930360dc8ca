"""The real workflow, on a copy of the project so that its code can be edited."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import pytest
from sklearn.frozen import FrozenEstimator

from lsmm import LSMM, MLKNN, evaluate
from lsmm._support.files import ROOT, sha256
from lsmm.datasets.catalog import sources
from lsmm.evaluation.splits import derive_seed
from lsmm.study.results import read_table
from lsmm.study.steps.store import read_folds

CONFIG = ["--configfile", "examples/own_methods.yaml"]
DATASET = "Tickets & réponses"
METHODS = [
    "BR-KNN",
    "BR-KNN-LSMM-CL",
    "ML-KNN-LSMM-CL",
    "Ridge <mine>",
    "BR-KNN-Feature_weights",
    "ML-KNN-Feature_weights",
    "SoftKNN-Feature_weights",
]
REPORTING = {"measure", "collect", "statistics", "tables", "figures", "report", "all"}


def command(project, *arguments, folder=None):
    return {
        "args": [sys.executable, "-m", "snakemake", "--snakefile", str(project / "Snakefile"), *arguments],
        "cwd": folder or project,
        "env": {**os.environ, "PYTHONPATH": str(project)},
    }


def snakemake(project, *arguments, folder=None, status=0):
    done = subprocess.run(**command(project, *arguments, folder=folder), capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def pending(project, *more):
    return Counter(re.findall(r"^(?:local)?rule (\w+):", snakemake(project, "--dry-run", *CONFIG, *more), re.MULTILINE))


@contextmanager
def edited(file, old="", new="# edited\n"):
    text, times = file.read_text(), file.stat()
    file.write_text(text.replace(old, new, 1))
    yield
    file.write_text(text)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    copy = tmp_path_factory.mktemp("a project")
    for name in ("lsmm", "workflow", "profiles", "examples", "data"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("downloads"))
    for name in ("Snakefile", "config.yaml", "environment.yml"):
        shutil.copy(ROOT / name, copy)
    snakemake(copy, "--cores", "2", *CONFIG)
    return copy


def test_every_method_is_scored_tested_and_reported(project):
    study = project / "results/own-methods"
    scores = read_table(study / "scores.csv")
    assert list(scores["method"].unique()) == METHODS
    assert len(scores) == len(METHODS) * 3 * 6
    assert set(scores["dataset"]) == {DATASET}
    assert read_table(study / "search.csv").groupby("method")["chosen"].sum().to_dict() == dict.fromkeys(
        METHODS[1:4], 1
    )
    page = (study / "report.html").read_text()
    assert "Ridge &lt;mine&gt;" in page
    assert "Tickets &amp; réponses" in page
    assert json.loads((study / "provenance.json").read_text())["checksums"]["folds.csv"] == sha256(study / "folds.csv")
    assert not list(project.glob("results/**/*.pickle"))


def test_each_job_is_listed_once_with_what_it_used(project):
    jobs = read_table(project / "results/own-methods/jobs.csv")
    assert len(jobs) == len(list(project.glob("results/_shared/**/*.usage.json")))
    cluster = jobs[jobs["entry"] == "LSMM-CL"]
    assert cluster[["rule", "batch"]].to_numpy().tolist() == [
        ["search", "holdout"],
        ["train", "0-2"],
        ["evaluate", "0-2"],
    ]
    assert (jobs["peak_mb"] < jobs["requested_mb"]).all()


def test_a_score_is_what_the_package_gives_at_the_chosen_settings(project):
    search = read_table(project / "results/own-methods/search.csv").query("method == 'ML-KNN-LSMM-CL'")
    settings = json.loads(search.loc[search["mean_rank"].idxmin(), "settings"])
    _, X, Y, X_test, Y_test, *_ = list(read_folds(next(project.glob("results/_shared/*/*/folds-0-2.npz"))))[1]
    metric = LSMM("cluster", random_state=derive_seed(0, DATASET, 1), **settings).fit(X, Y)
    model = MLKNN(metric=FrozenEstimator(metric)).fit(X, Y)
    scores = read_table(project / "results/own-methods/scores.csv").query("method == 'ML-KNN-LSMM-CL' and fold == 1")
    expected = evaluate(Y_test, model.predict_proba(X_test), model.predict(X_test))
    assert dict(zip(scores["metric"], scores["value"], strict=True)) == expected


def test_a_second_run_has_nothing_to_do_even_on_another_machine(project):
    assert not pending(project, "--cores", "4", "--config", "threads=2", "mirror=elsewhere")


@pytest.mark.parametrize(
    ("change", "refits"),
    [
        (("lsmm/reporting/canvas.py",), {}),
        (("lsmm/learners/lsmm/objective.py",), {"search": 1, "train": 1, "evaluate": 1}),
        (("examples/my_methods.py",), {"search": 1, "train": 2, "evaluate": 2}),
        (("examples/own_methods.yaml", "power: 0.5", "power: 2"), {"train": 1, "evaluate": 1}),
    ],
)
def test_an_edit_redoes_only_what_it_affects(project, change, refits):
    with edited(project / change[0], *change[1:]):
        jobs = pending(project)
    assert {rule: count for rule, count in jobs.items() if rule not in REPORTING} == refits
    assert jobs["figures"] == 1


def test_a_killed_run_resumes_to_the_same_numbers_with_other_cores_and_batches(project, tmp_path):
    shutil.copytree(project / "examples", tmp_path / "examples")
    arguments = [
        "scores",
        *CONFIG,
        "--config",
        "methods=BR-KNN-LSMM-CL,ML-KNN-LSMM-CL",
        "study=killed",
        "threads=2",
        "folds_per_job=2",
    ]
    running = subprocess.Popen(**command(project, "--cores", "1", *arguments, folder=tmp_path), start_new_session=True)
    while not list(tmp_path.glob("results/_shared/**/train-*.log")) and running.poll() is None:
        time.sleep(0.02)
    os.killpg(running.pid, signal.SIGKILL)
    assert running.wait() == -signal.SIGKILL
    snakemake(project, "--unlock", *arguments, folder=tmp_path)
    snakemake(project, "--cores", "3", *arguments, folder=tmp_path)
    whole = (project / "results/own-methods/scores.csv").read_text().splitlines()
    resumed = (tmp_path / "results/killed/scores.csv").read_text().splitlines()
    assert resumed[1:] == [line for line in whole if "LSMM-CL" in line]


def test_a_new_method_joins_stored_scores_with_no_other_fit(project, tmp_path):
    shutil.copytree(project / "examples", tmp_path / "examples")
    shutil.copytree(project / "results/own-methods", tmp_path / "stored")
    again = "{name: Again, classifier: examples.my_methods.LabelRidge, settings: {alpha: [1e-1, 10]}}"
    (tmp_path / "config.yaml").write_text(f"study: mine\nextends: stored\nmethods: [{again}]\n")
    assert len(re.findall("rule train:", snakemake(project, "--cores", "2", "scores", folder=tmp_path))) == 1
    stored, merged = (read_table(tmp_path / folder / "scores.csv") for folder in ("stored", "results/mine"))
    assert merged[: len(stored)].equals(stored)
    assert merged["value"][len(stored) :].tolist() == stored.query("method == 'Ridge <mine>'")["value"].tolist()

    with edited(tmp_path / "stored/folds.csv", ",0\n", ",1\n"):
        assert "is not the file that stored was scored on" in snakemake(project, "-n", folder=tmp_path, status=1)


def test_a_mistake_is_one_line_before_any_job(project):
    output = snakemake(project, "--cores", "1", "--config", "flods=3", status=1)
    assert "unknown key 'flods'. Did you mean 'folds'?" in output
    assert "Traceback" not in output


def test_the_download_target_uses_the_mirror(project, shared, tmp_path):
    snakemake(project, "-c1", "download", "--config", "datasets=emotions", f"mirror={shared / 'data'}", folder=tmp_path)
    assert sha256(tmp_path / "data/downloads/emotions.mat") == sources()["emotions.mat"]["sha256"]
