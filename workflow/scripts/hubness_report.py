from lsmm.papers.hubness.report import write_report
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_report(snakemake.output.page, **dict(snakemake.input.items()))
