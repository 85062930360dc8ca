"""What `lsmm run` prints."""

import logging
from types import SimpleNamespace

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from lsmm._support.files import ROOT
from lsmm.cli.run import LogHandler

# The shipped hooks, around jobs that take no time.
QUICK_WORKFLOW = f"""
from types import SimpleNamespace
AS_MODULE, STUDIES = False, SimpleNamespace(data={{}}, embedded={{}})
include: {str(ROOT / "workflow/rules/hooks.smk")!r}
rule all:
    input: expand("{{n}}.txt", n=range(12))
    output: "results/mine/report.html", "supplement.zip"
    shell: "touch {{output}}"
rule part:
    output: "{{n}}.txt"
    shell: "echo {{workflow.scheduler.job_rate_limiter.__class__.__name__}} > {{output}}"
"""


def test_a_run_shows_its_cost_and_progress_then_the_main_table_and_the_report(tmp_path, output_of):
    def run(*arguments):
        return output_of(tmp_path, "lsmm", "run", "--snakefile", "Snakefile", "--cores", "1", *arguments).splitlines()

    (tmp_path / "Snakefile").write_text(QUICK_WORKFLOW)
    (tmp_path / "results/mine/tables").mkdir(parents=True)
    (tmp_path / "results/mine/tables/summary.txt").write_text("Mine  98%\n")
    closing = ["Mine  98%", "", "The report is results/mine/report.html", "The supplement is supplement.zip"]

    lines = run()
    assert lines[0].startswith("Jobs to run: 13.") and lines[1].startswith("This needs roughly")
    assert lines[-4:] == closing
    assert "13 of 13 jobs done" in lines
    assert len(lines) < 20
    [log] = tmp_path.glob(".snakemake/log/*.log")
    assert log.read_text().count("localrule part:") == 12

    lines = run("--full-output")
    assert "Building DAG of jobs..." in lines
    assert any(line.startswith("Nothing to be done") for line in lines)
    assert lines[-4:] == closing

    # hooks.smk reaches into Snakemake's scheduler to lift its default rate limit, and no other.
    run("12.txt", "--max-jobs-per-timespan", "5/1s")
    assert [(tmp_path / name).read_text().strip() for name in ("0.txt", "12.txt")] == ["NoneType", "JobRateLimiter"]


def test_a_dry_run_counts_the_jobs_once_and_keeps_a_name_as_it_was_typed(tmp_path, output_of):
    output = output_of(tmp_path, "lsmm", "run", "all", "paper", "-n", "--config", "datasets=emotions", "study=1.10")
    lines = output.splitlines()
    assert lines.count("Job stats:") == output.count("This needs roughly") == 1
    assert {f"The run would write results/{name}/report.html" for name in ("1.10", "paper-1.10")} < set(lines)
    assert len(lines) < 40


def test_a_failure_shows_its_cause_once_and_the_log(tmp_path, output_of):
    (tmp_path / "d.csv").write_text("x,tags\n1,a\n2,b\n")
    (tmp_path / "config.yaml").write_text("datasets: [{name: D, path: d.csv, tags: topics}]\n")
    lines = output_of(tmp_path, "lsmm", "run", "splits", "--cores", "1", status=1).splitlines()
    [log] = tmp_path.glob("results/_shared/*/logs/split.log")
    [cause] = [line for line in lines if "topics" in line]
    assert cause.startswith(log.read_text().splitlines()[-1])
    assert f"A job of the rule split failed. See {log.relative_to(tmp_path)}" in lines
    assert len(lines) <= 6, lines


def handler(**flags):
    unset = dict.fromkeys(["verbose", "quiet", "printshellcmds", "debug_dag", "show_failed_logs", "dryrun"])
    return LogHandler(SimpleNamespace(**unset | flags), None)


def test_a_cluster_job_has_its_cause_read_from_its_log(tmp_path, capsys):
    log = tmp_path / "train.log"
    log.write_text("Traceback\nError: too few rows\n")
    train = {"event": LogEvent.JOB_ERROR, "rule_name": "train", "jobid": 3, "log": [str(log)], "rule_msg": "FAILED"}
    never_ran = {"log": [str(tmp_path / "measure.log")]}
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
