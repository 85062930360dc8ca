from lsmm.hubness.experiments.report import write_report
from lsmm.study.jobs import job

with job(snakemake):
    write_report(snakemake.output.page, **dict(snakemake.input.items()))
