"""The hubness report: one page, with its tables and figures as files beside it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from lsmm._support.files import PathLike
from lsmm.experiments.hubness.documents_section import common_terms_section, documents_section
from lsmm.experiments.hubness.multilabel import compare_studies
from lsmm.experiments.hubness.multilabel_section import multilabel_section
from lsmm.experiments.hubness.settings import read_frame
from lsmm.experiments.hubness.synthetic_section import synthetic_section
from lsmm.reporting.canvas import style
from lsmm.reporting.page import Block, Folded, write_page
from lsmm.reporting.table import Table


def write_report(
    page: PathLike,
    *,
    draws: PathLike,
    samples: PathLike,
    corpora: Sequence[PathLike],
    terms: PathLike,
    published: PathLike,
    plain: Sequence[PathLike] = (),
    centered: Sequence[PathLike] = (),
) -> None:
    """Write the page, and the folders `tables` and `figures` beside it.

    `plain` and `centered` are the scores.csv and fits.csv of two studies. Without them it is the slides' part alone.
    """
    figures = Path(page).parent / "figures"
    with style():
        sections = [
            synthetic_section(read_frame(draws), read_frame(samples), figures),
            documents_section(pd.concat(map(read_frame, corpora)), read_frame(published), figures),
            common_terms_section(read_frame(terms), figures),
        ]
        if plain:
            sections.append(multilabel_section(compare_studies(plain, centered), figures))
    for section in sections:
        for table in _tables(section.blocks):
            table.write(Path(page).parent / "tables")
    subtitle = "After Ikumi Suzuki's slides, “The Effect of Data Centering on k-nearest neighbor”."
    write_page(page, "Hubness", subtitle, sections)


def _tables(blocks: Sequence[Block]) -> Iterator[Table]:
    for block in blocks:
        if isinstance(block, Table):
            yield block
        elif isinstance(block, Folded):
            yield from _tables(block.blocks)
