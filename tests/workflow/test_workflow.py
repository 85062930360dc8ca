"""The real workflow, on a copy of the project so that its code can be edited."""

import json
import os
import re
import shutil
import signal
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest
from sklearn.frozen import FrozenEstimator

from lsmm import LSMM, MLKNN, evaluate
from lsmm._support.files import ROOT, sha256
from lsmm.datasets.catalog import sources
from lsmm.errors import InputError
from lsmm.evaluation.splits import derive_seed
from lsmm.papers.report import report_of
from lsmm.reporting.parts import write_one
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


def pending(output):
    """The jobs of each rule in Snakemake's output."""
    return Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


@contextmanager
def edited(file, old="", new="# edited\n"):
    text, times = file.read_text(), file.stat()
    file.write_text(text.replace(old, new, 1))
    yield
    file.write_text(text)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    copy = tmp_path_factory.mktemp("a project")
    for name in ("lsmm", "workflow", "profiles", "examples", "data", "results/reference"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("downloads", "compiled"))
    (copy / "lsmm/compiled").symlink_to(ROOT / "lsmm/compiled")  # with its cache, so that it is compiled only once
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def snakemake(copy, output_of):
    def snakemake(*arguments, folder=copy, status=0):
        return output_of(folder, "snakemake", "-s", copy / "Snakefile", *arguments, package=copy, status=status)

    return snakemake


@pytest.fixture(scope="module")
def project(copy, snakemake):
    """The copy, once its example has run."""
    snakemake("--cores", "2", *CONFIG)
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
    assert jobs.loc[jobs["rule"] == "kmeans", "batch"].tolist() == ["holdout", "0-2"]
    assert (jobs["peak_mb"] < jobs["requested_mb"]).all()


def test_a_score_is_what_the_package_gives_at_the_chosen_settings(project):
    search = read_table(project / "results/own-methods/search.csv").query("method == 'ML-KNN-LSMM-CL'")
    settings = json.loads(search.loc[search["chosen"], "settings"].item())
    _, X, Y, X_test, Y_test, *_ = list(read_folds(next(project.glob("results/_shared/*/*/folds-0-2.npz"))))[1]
    metric = LSMM("cluster", random_state=derive_seed(0, DATASET, 1), **settings).fit(X, Y)
    model = MLKNN(metric=FrozenEstimator(metric)).fit(X, Y)
    scores = read_table(project / "results/own-methods/scores.csv").query("method == 'ML-KNN-LSMM-CL' and fold == 1")
    expected = evaluate(Y_test, model.predict_proba(X_test), model.predict(X_test))
    assert dict(zip(scores["metric"], scores["value"], strict=True)) == expected


def test_a_second_run_has_nothing_to_do_even_on_another_machine(project, snakemake):
    assert not pending(snakemake("-n", *CONFIG, "--cores", "4", "--config", "threads=2", "mirror=elsewhere"))


@pytest.mark.parametrize(
    ("changes", "refits"),
    [
        ([("lsmm/reporting/canvas.py",)], set()),
        (
            [("lsmm/learners/lsmm/objective.py",), ("examples/own_methods.yaml", "power: 0.5", "power: 2")],
            {
                "LSMM-CL search",
                "LSMM-CL train",
                "LSMM-CL evaluate",
                "Feature-weights train",
                "Feature-weights evaluate",
            },
        ),
        (
            [("examples/my_methods.py",)],
            {"Ridge-mine search", "Ridge-mine train", "Feature-weights train", "Feature-weights evaluate"},
        ),
    ],
)
def test_an_edit_redoes_only_what_it_affects(project, snakemake, changes, refits):
    with ExitStack() as edits:
        for file, *change in changes:
            edits.enter_context(edited(project / file, *change))
        output = snakemake("-n", *CONFIG)
    logs = re.findall(r"log: results/_shared/.*/([\w-]+)-\w+/logs/(search|train|evaluate)-", output)
    assert set(map(" ".join, logs)) == refits
    assert set(pending(output)) - REPORTING == {refit.split()[1] for refit in refits}
    assert pending(output)["report"] == 1


def test_one_table_or_figure_can_be_asked_for_beside_the_page_and_comes_back_if_deleted(project, snakemake):
    study = project / "results/own-methods"
    table = study / "tables/overview.tex"
    written = table.read_bytes()
    table.unlink()
    targets = [f"results/own-methods/{file}" for file in ("tables/overview.tex", "figures/label_f1.pdf", "report.html")]
    assert set(pending(snakemake("--cores", "1", *targets, *CONFIG))) == {"table_or_figure"}
    assert table.read_bytes() == written
    with pytest.raises(InputError, match=r"no .*overveiw\.tex. Did you mean 'overview\.tex'"):
        write_one(table.with_name("overveiw.tex"), report_of(study, tested=True).write_tables)


def test_a_killed_run_resumes_to_the_same_numbers_with_other_cores_and_batches(project, snakemake, start, tmp_path):
    shutil.copytree(project / "examples", tmp_path / "examples")
    changes = ["methods=BR-KNN-LSMM-CL,ML-KNN-LSMM-CL", "study=killed", "threads=2", "folds_per_job=2"]
    arguments = ["scores", *CONFIG, "--config", *changes]
    running = start(tmp_path, "snakemake", "-s", project / "Snakefile", "--cores", "1", *arguments, package=project)
    while not list(tmp_path.glob("results/_shared/**/train-*.log")) and running.poll() is None:
        time.sleep(0.02)
    os.killpg(running.pid, signal.SIGKILL)
    running.communicate()
    assert running.returncode == -signal.SIGKILL
    snakemake("--unlock", *arguments, folder=tmp_path)
    snakemake("--cores", "3", *arguments, folder=tmp_path)
    whole = (project / "results/own-methods/scores.csv").read_text().splitlines()
    resumed = (tmp_path / "results/killed/scores.csv").read_text().splitlines()
    assert resumed[1:] == [line for line in whole if "LSMM-CL" in line]


def test_a_new_method_joins_stored_scores_with_no_other_fit(project, snakemake, tmp_path):
    shutil.copytree(project / "examples", tmp_path / "examples")
    shutil.copytree(project / "results/own-methods", tmp_path / "stored")
    again = "{name: Again, classifier: examples.my_methods.LabelRidge, settings: {alpha: [1e-1, 10]}}"
    (tmp_path / "config.yaml").write_text(f"study: mine\nextends: stored\nmethods: [{again}]\n")
    assert pending(snakemake("--cores", "2", "scores", folder=tmp_path))["train"] == 1
    stored, merged = (read_table(tmp_path / folder / "scores.csv") for folder in ("stored", "results/mine"))
    assert merged[: len(stored)].equals(stored)
    assert merged["value"][len(stored) :].tolist() == stored.query("method == 'Ridge <mine>'")["value"].tolist()

    with edited(tmp_path / "stored/folds.csv", ",0\n", ",1\n"):
        assert "is not the file that stored was scored on" in snakemake("-n", folder=tmp_path, status=1)


def test_a_mistake_is_one_line_before_any_job(snakemake):
    output = snakemake("--cores", "1", "--config", "flods=3", status=1)
    assert "unknown key 'flods'. Did you mean 'folds'?" in output
    assert "Traceback" not in output


def test_the_download_target_uses_the_mirror(snakemake, shared, tmp_path):
    snakemake("-c1", "download", "--config", "datasets=emotions", f"mirror={shared / 'data'}", folder=tmp_path)
    assert sha256(tmp_path / "data/downloads/emotions.mat") == sources()["emotions.mat"]["sha256"]
