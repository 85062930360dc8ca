from pathlib import Path

from lsmm._support.files import write_text
from lsmm.papers.reference.headline import write_headline
from lsmm.papers.reference.results_page import results_page
from lsmm.reporting.study import read_study
from lsmm.study.results import read_table
from lsmm.study.steps.jobs import job

with job(snakemake):
    study, jobs = read_study(Path(snakemake.input.provenance).parent), read_table(snakemake.input.jobs)
    authors_grid, test_points = Path(snakemake.input.authors_grid[0]).parent, read_table(snakemake.input.upper_bound)
    write_text(snakemake.output.page, results_page(study, jobs, authors_grid, test_points))
    write_headline(study, snakemake.output.headline)
