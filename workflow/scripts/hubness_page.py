from lsmm._support.files import write_text
from lsmm.papers.hubness.results_page import results_page
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_text(snakemake.output.page, results_page(snakemake.input.tables))
