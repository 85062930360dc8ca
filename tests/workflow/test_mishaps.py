"""Runs that are stopped, or that cannot go on. They use the shipped hooks and `job` around work that takes no time."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lsmm._support.files import ROOT
from lsmm.study.locks import claiming
from lsmm.study.outcome import obstacle, set_reports_aside, settle_outdated_reports

WORKFLOW = f"""
from types import SimpleNamespace
AS_MODULE, STUDIES = False, SimpleNamespace(data={{}}, embedded={{}})
include: {str(ROOT / "workflow/rules/hooks.smk")!r}
rule report:
    input: "results/mine/provenance.json"
    output: "results/mine/report.html"
    shell: "cp {{input}} {{output}}"
rule collect:
    output: "results/mine/provenance.json"
    log: "collect.log"
    params: does=config["does"]
    script: "collect.py"
"""
SCRIPT = """
from lsmm.study.steps.jobs import job

with job(snakemake):
    import time
    from pathlib import Path

    from lsmm._support.files import atomic_path

    with atomic_path(snakemake.output[0]) as scratch:
        scratch.write_text(snakemake.params.does)
        time.sleep(60 * (snakemake.params.does == "wait"))
        if snakemake.params.does == "overflow":
            Path("/dev/full").write_text("more")
"""
LSMM, SNAKEMAKE = ("lsmm", "run"), ("snakemake",)


def doing(what):
    return "--snakefile", "Snakefile", "--cores", "1", "--config", f"does={what}"


def partial_files(folder):
    return list(folder.rglob(".partial-*"))


def errors_in(output):
    assert "Traceback" not in output
    return [line for line in output.splitlines() if line.startswith("Error: ")]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Snakefile").write_text(WORKFLOW)
    (tmp_path / "collect.py").write_text(SCRIPT)
    return tmp_path


@pytest.fixture
def waiting(folder, start):
    """Starts a run, and returns once its job is in the middle of writing."""
    processes = []

    def waiting(command):
        processes.append(process := start(folder, *command, *doing("wait")))
        while not partial_files(folder):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.02)
        return process

    yield waiting
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


@pytest.mark.parametrize(
    ("command", "send", "number", "status"),
    [
        (LSMM, os.killpg, signal.SIGINT, 130),
        (LSMM, os.kill, signal.SIGTERM, 143),
        (SNAKEMAKE, os.killpg, signal.SIGTERM, 1),
    ],
)
def test_a_signal_ends_the_jobs_and_leaves_nothing_behind(folder, waiting, command, send, number, status):
    process = waiting(command)
    send(process.pid, number)
    output, _ = process.communicate(timeout=30)
    assert process.returncode == status, output
    assert not errors_in(output)
    assert not partial_files(folder) and not list(folder.glob(".snakemake/locks/*"))
    if command == LSMM:
        assert "interrupted" in output.splitlines()[-1] and "failed" not in output


def test_a_second_run_on_the_same_files_is_told_to_wait(folder, waiting, output_of):
    first = waiting(SNAKEMAKE)
    for _ in range(2):
        [line] = errors_in(output_of(folder, *LSMM, *doing("finish"), status=1))
        assert "another run in this folder" in line
        assert first.poll() is None and partial_files(folder)
        shutil.rmtree(folder / ".snakemake/locks", ignore_errors=True)  # as any run does that ends meanwhile


def test_only_a_live_claim_on_a_common_file_counts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with claiming(["data"], ["a"]):
        with claiming(["data"], ["b"]):
            pass
        for inputs, outputs in [([], ["a"]), (["a"], ["b"]), ([], ["data"])]:
            with pytest.raises(SystemExit, match="another run"), claiming(inputs, outputs):
                pass
        [claim] = tmp_path.rglob("*.json")
        shutil.copy(claim, claim.with_name("of-a-killed-run.json"))
    with claiming([], ["a"]):
        assert len(list(tmp_path.rglob("*.json"))) == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line_and_the_earlier_report_does_not_pass_for_current(folder, output_of):
    study = folder / "results/mine"
    study.mkdir(parents=True)
    (study / "report.html").write_text("earlier")
    output = output_of(folder, *LSMM, *doing("overflow"), "--forceall", status=1)
    [line] = errors_in(output)
    assert "No space left on device. Make room" in line and not partial_files(folder)
    assert "results/mine has no current report. That of an earlier run is results/mine/outdated/report.html" in output
    assert not (study / "report.html").exists() and (study / "outdated/report.html").read_text() == "earlier"

    output_of(folder, *LSMM, *doing("finish"))
    assert (study / "report.html").read_text() == "finish" and not (study / "outdated").exists()


@pytest.mark.parametrize("command", [LSMM, SNAKEMAKE])
def test_a_read_only_folder_is_one_line(folder, output_of, command):
    as_anyone = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if as_anyone and (not shutil.which("setpriv") or subprocess.run([*as_anyone, "true"]).returncode):
        pytest.skip("root can write anywhere")
    folder.chmod(0o555)
    output = output_of(folder, *command, *doing("finish"), before=as_anyone, status=1)
    folder.chmod(0o755)
    [line] = errors_in(output)
    assert f"{folder}/.snakemake: Permission denied" in line


@pytest.mark.parametrize(
    ("number", "way_out"),
    [(errno.EDQUOT, "Make room"), (errno.EFBIG, "Make room"), (errno.EROFS, "another folder"), (errno.ENOENT, None)],
)
def test_an_obstacle_is_found_behind_another_error(number, way_out):
    error = RuntimeError("wrapped")
    error.__cause__ = OSError(number, "in the system's words", "results/a")
    assert way_out in obstacle(error) if way_out else obstacle(error) is None


@pytest.mark.parametrize(
    ("planned", "moved"),
    [
        ("provenance.json", {"report.html", "supplement.zip", "tables"}),
        ("report.html", {"report.html", "supplement.zip"}),
        ("supplement.zip", set()),
    ],
)
def test_only_what_a_run_overtakes_is_set_aside_and_it_stays_until_it_has_a_successor(tmp_path, planned, moved):
    (tmp_path / "tables").mkdir()
    for name in ("report.html", "supplement.zip", "scores.csv", "provenance.json", "tables/summary.txt"):
        (tmp_path / name).touch()
    files = [str(tmp_path / planned)]
    set_reports_aside(files)
    assert {path.name for path in tmp_path.glob("outdated/*")} == moved
    (tmp_path / "report.html").touch()
    assert settle_outdated_reports(files) == []
    assert {path.name for path in tmp_path.glob("outdated/*")} == moved - {"report.html"}


def test_termination_leaves_no_partial_file_in_any_command(tmp_path):
    """The signal comes just before the finished file would take its place."""
    program = (
        "import pathlib, signal, sys; from lsmm.cli import main;"
        "pathlib.Path.replace = lambda *_: signal.raise_signal(signal.SIGTERM); sys.exit(main(['init']))"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (143, []) and b"Traceback" not in done.stderr
