"""A study's statistical tests as files, which its tables, figures and page then read."""

from dataclasses import replace
from pathlib import Path

from lsmm.reporting.study import Study
from lsmm.study.results import read_table, write_table

_FILES = {"tests": "statistics/paired_tests.csv", "friedman": "statistics/friedman.csv"}


def write_statistics(study: Study, folder: Path) -> None:
    for name, file in _FILES.items():
        write_table(getattr(study, name), folder / file)


def with_statistics(study: Study, folder: Path) -> Study:
    """The study with the tests that have been written for it, in place of those that it would compute on first use."""
    tested = replace(study)
    vars(tested).update({name: read_table(folder / file) for name, file in _FILES.items()})
    return tested
