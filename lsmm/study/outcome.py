"""How a run ends: where its reports are, what becomes of earlier ones, and why the file system stopped it."""

import errno
import logging
import os
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from lsmm.study.locks import IN_USE

# Starts the line that says why a job or a run failed.
CAUSE = "Error: "
_PAGE, _SUMMARY, _SUPPLEMENT = "report.html", "tables/summary.txt", "supplement.zip"
_PROVENANCE, _OUTDATED = "provenance.json", "outdated"
# What no longer holds once a file of that name is due to be written again.
_OF_THE_PAGE = (_PAGE, "details.html", _SUPPLEMENT)
_FOLLOWERS = {_PAGE: _OF_THE_PAGE, _PROVENANCE: (*_OF_THE_PAGE, "statistics", "tables", "figures")}
_MAKE_ROOM = "Make room and repeat the command, which keeps the finished work."
_MOVE = "A study writes to results/ and .snakemake/ in the working folder. Mend the permissions, or use another folder."
_WAYS_OUT = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), _MAKE_ROOM),
    **dict.fromkeys((errno.EACCES, errno.EROFS), _MOVE),
}
_LOCKED = f"{IN_USE} Only if no run is going, since one was killed, first run the command with --unlock."


def _named(name: str, files: Collection[str]) -> list[Path]:
    return sorted({Path(file) for file in files if Path(file).name == name})


def reports_among(files: Collection[str]) -> list[Path]:
    return _named(_PAGE, files)


def outcome(files: Collection[str]) -> str:
    """Empty unless one of the run's files is a report or a supplement."""
    lines = []
    for report in reports_among(files):
        if (summary := report.parent / _SUMMARY).is_file():
            lines += ["", summary.read_text(encoding="utf-8").rstrip()]
        lines += ["", f"The report is {report}"]
    lines += [f"The supplement is {archive}" for archive in _named(_SUPPLEMENT, files)]
    return "\n".join(lines)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def set_reports_aside(planned_files: Collection[str]) -> None:
    """Moves the reports that a run overtakes to outdated/. Left in place, they would pass for its own if it failed."""
    for name, followers in _FOLLOWERS.items():
        for file in _named(name, planned_files):
            for old in filter(Path.exists, map(file.with_name, followers)):
                aside = old.parent / _OUTDATED / old.name
                aside.parent.mkdir(exist_ok=True)
                _remove(aside)
                old.rename(aside)


def settle_outdated_reports(files: Collection[str]) -> list[str]:
    """Deletes the reports that were set aside and have a successor, and says where the others are."""
    lines = []
    for folder in sorted({file.parent for name in _FOLLOWERS for file in _named(name, files)}):
        for name in _FOLLOWERS[_PROVENANCE]:
            if (folder / name).exists():
                _remove(folder / _OUTDATED / name)
        with suppress(OSError):  # absent, or not empty
            (folder / _OUTDATED).rmdir()
        if (folder / _OUTDATED / _PAGE).exists():
            lines.append(f"{folder} has no current report. That of an earlier run is {folder / _OUTDATED / _PAGE}")
    return lines


def obstacle(error: BaseException | None) -> str | None:
    """One line if a full disk, a permission or another run lies behind the error."""
    while error is not None:
        if type(error).__name__ == "LockException":
            return _LOCKED
        if isinstance(error, OSError) and error.errno in _WAYS_OUT:
            place = Path(error.filename or ".").absolute()
            return f"{place}: {os.strerror(error.errno)}. {_WAYS_OUT[error.errno]}"
        error = error.__cause__ or error.__context__
    return None


def _name_obstacle(record: logging.LogRecord) -> bool:
    """Snakemake logs an error while it handles it."""
    if record.levelno >= logging.ERROR and (line := obstacle(sys.exception())):
        record.msg, record.args = CAUSE + line, None
    return True


def name_obstacles(logger: logging.Logger) -> None:
    """Makes Snakemake's logger give that line in place of a traceback."""
    logger.addFilter(_name_obstacle)
    logging.raiseExceptions = False  # on a full disk, each line for its log file would bring one
