"""The closing words of a run: where its reports are, and their main tables."""

from collections.abc import Iterable
from pathlib import Path

_PAGE, _SUMMARY = "report.html", "tables/summary.txt"


def reports_among(files: Iterable[str]) -> list[Path]:
    return sorted({Path(file) for file in files if Path(file).name == _PAGE})


def outcome(files: Iterable[str]) -> str:
    """Empty unless one of the run's files is a report."""
    lines = []
    for report in reports_among(files):
        if (summary := report.parent / _SUMMARY).is_file():
            lines += ["", summary.read_text(encoding="utf-8").rstrip()]
        lines += ["", f"The report is {report}"]
    return "\n".join(lines)
