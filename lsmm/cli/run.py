"""`lsmm init` and `lsmm run`: the shipped workflow in the current folder, with a short account of its progress."""

import logging
import re
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from types import FrameType

import psutil
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry
from tqdm import tqdm

from lsmm._support.files import ROOT, write_text
from lsmm._support.signals import TERMINATION, handling
from lsmm.cli.messages import tell
from lsmm.errors import InputError
from lsmm.study.outcome import CAUSE, name_obstacles, reports_among
from lsmm.study.steps.jobs import collect_garbage_seldom

FULL_OUTPUT = "--full-output"
# Of Snakemake's remarks during a run, those that tell of a wait, a change of course or the end.
_WORTH_SHOWING = re.compile(
    "Nothing to be done|Creating conda|Conda environment .* will|Trying to restart|Reasons:|Report created"
)
# The errors that follow from a failed job, and add nothing.
_AFTERMATH = re.compile(
    r"RuleException:\s+CalledProcessError.*exit status 1\b|Exiting because a job|(WorkflowError:\s+)?At least one job",
    re.DOTALL,
)
# These flags take every word up to the next flag.
_TAKE_FILES = ("--configfile", "--configfiles")
_TAKE_PAIRS = ("--config", "-C", "--resources", "--res", "--default-resources", "--set-resources", "--set-threads")
_PROGRESS_LINES = 10
_signals_received: list[int] = []


def init(arguments: Namespace) -> None:
    target = Path("config.yaml")
    if target.exists() or target.is_symlink():
        raise InputError(f"{target} is already here. Edit it, or move it away to start afresh.")
    write_text(target, (ROOT / target).read_text(encoding="utf-8"))
    tell(f"wrote {target}. Edit it, and then run: lsmm run --cores 2")


def run(arguments: Namespace) -> None:
    collect_garbage_seldom()
    from snakemake.cli import main
    from snakemake.logging import logger
    from snakemake.shell import shell

    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_lsmm", sys.modules[__name__])
    name_obstacles(logger)
    logger.addFilter(_take_back_termination)
    # Ctrl-C reaches the jobs through `_stop`, since a Python that is just starting would answer with a traceback.
    shell.prefix("set -euo pipefail; trap '' INT; ")
    brief = [] if FULL_OUTPUT in arguments.snakemake else ["--logger", "lsmm"]
    given = targets_first([word for word in arguments.snakemake if word != FULL_OUTPUT])
    try:
        with handling(_stop, signal.SIGINT, *TERMINATION):
            main([*brief, "--snakefile", str(ROOT / "Snakefile"), *given])
    except (SystemExit, KeyboardInterrupt) as end:
        if _signals_received:
            tell("interrupted. The same command goes on from the finished work.")
            raise SystemExit(128 + _signals_received[0]) from None
        if not (isinstance(end, SystemExit) and isinstance(end.code, str)):
            raise
        print(end.code, file=sys.stderr)  # a mistake in the config
        raise SystemExit(1) from None


def targets_first(words: list[str]) -> list[str]:
    """Snakemake would take a target that follows --config or --configfile for another of its values."""
    targets: list[str] = []
    rest: list[str] = []
    flag = ""
    for word in words:
        is_first = rest[-1:] == [flag]
        if word.startswith("-"):
            flag = word
        elif flag in _TAKE_PAIRS and "=" not in word:
            if is_first and flag != "--default-resources":
                raise InputError(f"{flag} takes NAME=VALUE, as in --config folds=5, but was given {word!r}.")
            targets.append(word)
            continue
        elif flag in _TAKE_FILES:
            if not is_first and (word.startswith("results/") or not (_is_config(word) or Path(word).is_file())):
                targets.append(word)
                continue
            if not Path(word).is_file():
                raise InputError(f"The config file {word} does not exist. Check its name, or write one: lsmm init")
        rest.append(word)
    return [*targets, *rest]


def _is_config(word: str) -> bool:
    return Path(word).suffix.lower() in (".yaml", ".yml", ".json")


def _stop(number: int, _: FrameType | None) -> None:
    """Ends the jobs on this machine. Snakemake answers the exception by cancelling those on a cluster."""
    _signals_received.append(number)
    logging.getLogger("asyncio").disabled = True  # it would show the exception in each task that it ended
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    raise KeyboardInterrupt


def _take_back_termination(record: logging.LogRecord) -> bool:
    """Just before it counts the jobs, Snakemake claims SIGTERM, after which it would let them run for hours."""
    if getattr(record, "event", None) == LogEvent.RUN_INFO:
        signal.signal(signal.SIGTERM, _stop)
    return True


def _logged_cause(log: str) -> list[str]:
    if not Path(log).is_file():
        return []
    lines = Path(log).read_text(encoding="utf-8", errors="replace").splitlines()
    return [line for line in lines if line.startswith(CAUSE)][-1:]


class LogHandler(LogHandlerBase):
    """A Snakemake logger plugin that shows progress, failures and the outcome. Snakemake's log file keeps the rest.

    It steps aside for Snakemake's own output if a flag such as --verbose or --quiet has shaped that.
    """

    writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        self._started = self._failed = False
        self._local_jobs: set[int] = set()
        self._planned_files: list[str] = []
        self._lines_shown = 0
        self._last_shown = ""
        self._bar: tqdm | None = None

    @property
    def writes_to_stream(self) -> bool:
        asked = self.common_settings
        return not (asked.verbose or asked.quiet or asked.printshellcmds or asked.debug_dag or asked.show_failed_logs)

    def emit(self, record: logging.LogRecord) -> None:
        if not self.writes_to_stream:
            return
        fields, message = vars(record), record.getMessage()
        match fields.get("event"):
            case LogEvent.WORKFLOW_STARTED:
                self._started = True
            case LogEvent.RUN_INFO if "stats" in fields:
                self._show_plan(message, fields["stats"]["total"], fields.get("forecast", ""))
            case LogEvent.JOB_INFO:
                self._planned_files += fields["output"]
                if fields["local"]:
                    self._local_jobs.add(fields["jobid"])
            case LogEvent.PROGRESS:
                self._show_progress(fields["done"], fields["total"])
            case LogEvent.GROUP_ERROR:
                logs = [log for job in fields["job_error_info"] for log in job["log"] if Path(log).is_file()]
                self._show_failure(f"group {fields['groupid']}", [*logs, *fields["aux_logs"]])
            case LogEvent.JOB_ERROR if fields["indent"]:  # its group has been shown
                pass
            case LogEvent.JOB_ERROR:
                told_cause = fields["jobid"] in self._local_jobs
                self._show_failure(f"rule {fields['rule_name']}", fields["log"], fields["rule_msg"], told_cause)
            case _ if message.startswith("Terminating processes"):
                self._end_bar()
                self._show(message)
            case _ if message.startswith("This was a dry-run"):
                self._end_dry_run()
            case _ if self._is_shown(record):
                self._show(message.replace("    (check individual jobs above for details)\n", ""))

    def _is_shown(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            return not (_signals_received or _AFTERMATH.match(message))
        if not self._started:  # --list-rules, --summary, --unlock and their like
            return not message.startswith("Assuming unrestricted")
        points_to_log = self._failed and message.startswith("Complete log")
        return bool(points_to_log or hasattr(record, "closing_words") or _WORTH_SHOWING.match(message))

    def _show(self, text: str) -> None:
        if text and text != self._last_shown:
            self._last_shown = text
            tqdm.write(text, file=sys.stdout if self.common_settings.dryrun else sys.stderr)

    def _show_plan(self, counts: str, total: int, forecast: str) -> None:
        if not self.common_settings.dryrun:
            self._show(f"Jobs to run: {total}. --full-output shows each of them.")
            self._show(forecast)
            if sys.stderr.isatty():
                self._bar = tqdm(total=total, bar_format="{bar:40} {n} of {total} jobs done, {elapsed}", mininterval=0)
        elif not self._planned_files:  # a dry run gives the counts before and after its jobs
            self._show(counts)

    def _show_progress(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
            if done == total:
                self._end_bar()
        elif (due := _PROGRESS_LINES * done // total) > self._lines_shown:
            self._lines_shown = due
            self._show(f"{done} of {total} jobs done")

    def _end_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None

    def _show_failure(self, what: str, logs: list[str], remark: str | None = None, told_cause: bool = False) -> None:
        """A job on this machine prints its own cause. One on a cluster leaves it in its log."""
        if _signals_received:
            return
        self._failed = True
        self._end_bar()
        causes = [] if told_cause else [line for log in logs for line in _logged_cause(log)]
        pointer = f" See {' and '.join(logs)}" if logs else ""
        self._show("\n".join(filter(None, [*causes, remark, f"A job of the {what} failed.{pointer}"])))

    def _end_dry_run(self) -> None:
        for report in reports_among(self._planned_files):
            self._show(f"The run would write {report}")
        self._show("This was a dry run. --full-output shows each job and why it would run.")

    def close(self) -> None:
        self._end_bar()
        super().close()
