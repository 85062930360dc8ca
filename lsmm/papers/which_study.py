"""Whether a study is the LSMM paper's, which decides its statistical test and the form of its report."""

import re
from dataclasses import replace
from pathlib import Path

from lsmm.reporting.study import Study, read_study


def paper_datasets(study: Study) -> list[str]:
    """Those that may be set beside published figures; a user's file may merely share a name."""
    return list(study.datasets.loc[study.datasets["published"].astype(bool), "dataset"])


def is_tailored(study: Study) -> bool:
    """Whether the config has chosen what the report is about."""
    return bool(study.control or study.design.show)


def is_the_papers(study: Study) -> bool:
    """A user's study may merely have such a name."""
    only_the_papers_data = paper_datasets(study) == study.dataset_names
    named = re.match(r"paper($|-)", study.design.study)
    return bool(named) and only_the_papers_data and not (is_tailored(study) or study.own)


def study_of(folder: Path) -> Study:
    """The study in that folder, under the paper's own test if it is the paper's."""
    study = read_study(folder)
    return replace(study, plain_test=is_the_papers(study))
