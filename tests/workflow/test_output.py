"""What `lsmm run` prints."""

import logging
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from lsmm._support.files import ROOT
from lsmm.cli.run import LogHandler

# The shipped closing words, around jobs that take no time.
QUICK_WORKFLOW = f"""
AS_MODULE = False
include: {str(ROOT / "workflow/rules/outcome.smk")!r}
rule all:
    input: expand("{{n}}.txt", n=range(30))
    output: "results/mine/report.html", "supplement.zip"
    shell: "touch {{output}}"
rule part:
    output: touch("{{n}}.txt")
    shell: "true"
"""


def run(folder, *arguments, status=0):
    command = [sys.executable, "-m", "lsmm", "run", *arguments]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return (done.stdout + done.stderr).splitlines()


def test_a_run_shows_progress_then_the_main_table_and_the_report(tmp_path):
    (tmp_path / "Snakefile").write_text(QUICK_WORKFLOW)
    (tmp_path / "results/mine/tables").mkdir(parents=True)
    (tmp_path / "results/mine/tables/summary.txt").write_text("Mine  98%\n")
    closing = ["Mine  98%", "", "The report is results/mine/report.html", "The supplement is supplement.zip"]

    lines = run(tmp_path, "--snakefile", "Snakefile", "--cores", "1")
    assert lines[-4:] == closing
    assert "31 of 31 jobs done" in lines
    assert len(lines) < 20
    [log] = tmp_path.glob(".snakemake/log/*.log")
    assert log.read_text().count("localrule part:") == 30

    lines = run(tmp_path, "--snakefile", "Snakefile", "--cores", "1", "--full-output")
    assert "Building DAG of jobs..." in lines
    assert any(line.startswith("Nothing to be done") for line in lines)
    assert lines[-4:] == closing


def test_a_dry_run_counts_the_jobs_once(tmp_path):
    lines = run(tmp_path, "paper", "--dry-run", "--config", "datasets=emotions")
    assert lines.count("Job stats:") == 1
    assert "The run would write results/paper-emotions/report.html" in lines
    assert len(lines) < 40


def test_a_failure_shows_its_cause_once_and_the_log(tmp_path):
    (tmp_path / "d.csv").write_text("x,tags\n1,a\n2,b\n")
    (tmp_path / "config.yaml").write_text("datasets: [{name: D, path: d.csv, tags: topics}]\n")
    lines = run(tmp_path, "splits", "--cores", "1", status=1)
    [log] = tmp_path.glob("results/_shared/*/logs/split.log")
    [cause] = [line for line in lines if "topics" in line]
    assert cause.startswith(log.read_text().splitlines()[-1])
    assert f"A job of the rule split failed. See {log.relative_to(tmp_path)}" in lines
    assert len(lines) <= 5, lines


def handler(**flags):
    unset = dict.fromkeys(["verbose", "quiet", "printshellcmds", "debug_dag", "show_failed_logs", "dryrun"])
    return LogHandler(SimpleNamespace(**unset | flags), None)


def test_a_cluster_job_has_its_cause_read_from_its_log(tmp_path, capsys):
    log = tmp_path / "train.log"
    log.write_text("Traceback\nError: too few rows\n")
    train = {"event": LogEvent.JOB_ERROR, "rule_name": "train", "jobid": 3, "log": [str(log)], "rule_msg": "FAILED"}
    never_ran = {"log": [str(tmp_path / "evaluate.log")]}
    group = {
        "event": LogEvent.GROUP_ERROR,
        "groupid": "fit",
        "aux_logs": ["7.log"],
        "job_error_info": [train, never_ran],
    }
    for fields in (train | {"indent": False}, group, train | {"indent": True}):
        handler().emit(logging.makeLogRecord(fields))
    assert capsys.readouterr().err.splitlines() == [
        *("Error: too few rows", "FAILED", f"A job of the rule train failed. See {log}"),
        *("Error: too few rows", f"A job of the group fit failed. See {log} and 7.log"),
    ]


@pytest.mark.parametrize("flags", [{}, {"verbose": True}, {"quiet": {"all"}}, {"printshellcmds": True}])
def test_snakemake_s_own_flags_bring_its_own_output(flags, capsys):
    brief = handler(**flags)
    brief.emit(logging.makeLogRecord({"msg": "died with SIGKILL", "levelno": logging.ERROR}))
    assert brief.writes_to_stream == (not flags) == bool(capsys.readouterr().err)
