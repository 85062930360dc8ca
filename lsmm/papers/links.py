"""The links between the reports on the two works, which the workflow writes to fixed folders."""

from pathlib import Path

from lsmm.reporting.page import Link
from lsmm.study.planning.studies import REBUILT


def to_hubness(folder: Path) -> Link:
    """From the report of the paper's study in that folder."""
    if folder.name == REBUILT:
        return Link("The report on hubness", "hubness/report.html")
    return Link("The report on hubness, once the target hubness has run", "../hubness/report.html")


def to_paper(folder: Path) -> Link:
    """From the hubness report in that folder."""
    if folder.parent.name == REBUILT:
        return Link("The report on the LSMM paper", "../report.html")
    results = "../.." if folder.name == "slides" else ".."
    return Link("The report on the LSMM paper, once the target paper has run", f"{results}/paper/report.html")
