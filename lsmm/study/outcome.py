"""The closing words of a run: where its reports are, and their main tables."""

from collections.abc import Collection
from pathlib import Path

_PAGE, _SUMMARY, _SUPPLEMENT = "report.html", "tables/summary.txt", "supplement.zip"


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
