from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.papers.hubness.report import write_report

    write_report(snakemake.output.page, **dict(snakemake.input.items()))
