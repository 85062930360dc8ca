"""The hubness report: one page, with its tables and figures as files beside it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from lsmm._support.files import PathLike
from lsmm.papers.hubness.centering import compare_studies, multilabel_section
from lsmm.papers.hubness.documents_section import documents_section, preprocessing_section
from lsmm.papers.hubness.settings import read_frame
from lsmm.papers.hubness.synthetic import synthetic_section
from lsmm.papers.hubness.terms import terms_section
from lsmm.papers.hubness.verdicts import verdict_table
from lsmm.papers.links import to_paper
from lsmm.reporting.canvas import style
from lsmm.reporting.page import Block, Folded, Picture, Section, write_captions, write_page, write_tables
from lsmm.reporting.table import Table


def write_report(
    page: PathLike,
    *,
    draws: PathLike,
    sparse: PathLike,
    samples: PathLike,
    corpora: Sequence[PathLike],
    terms: PathLike,
    examples: PathLike,
    published: PathLike,
    plain: Sequence[PathLike] = (),
    centered: Sequence[PathLike] = (),
) -> None:
    """Write the page, and the folders `tables` and `figures` beside it.

    `plain` and `centered` are files in the folders of two studies. Without them it is the slides' part alone.
    """
    figures, table_folder = Path(page).parent / "figures", Path(page).parent / "tables"
    documents, slides = pd.concat(map(read_frame, corpora)), read_frame(published)
    verdicts = verdict_table(read_frame(draws), read_frame(sparse), documents, read_frame(terms))
    with style():
        sections = [
            Section("", [verdicts, to_paper(Path(page).parent)]),
            synthetic_section(read_frame(draws), read_frame(sparse), read_frame(samples), figures),
            documents_section(documents, slides, figures),
            preprocessing_section(documents, slides, figures),
            terms_section(read_frame(terms), read_frame(examples), figures),
        ]
        if plain:
            sections.append(
                multilabel_section(compare_studies(Path(plain[0]).parent, Path(centered[0]).parent), figures)
            )
    blocks = [block for section in sections for block in _unfolded(section.blocks)]
    write_tables(table_folder, [block for block in blocks if isinstance(block, Table)])
    write_captions(figures, {block.png.stem: block for block in blocks if isinstance(block, Picture)})
    subtitle = "After Ikumi Suzuki's slides, “The Effect of Data Centering on k-nearest neighbor”."
    write_page(page, "Hubness", subtitle, sections)


def _unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Folded):
            yield from _unfolded(block.blocks)
        else:
            yield block
