from lsmm.study.steps.jobs import job

with job(snakemake):
    from pathlib import Path

    from lsmm.papers.report import report_of

    folder = Path(snakemake.input.provenance).parent
    report_of(folder, tested=True).write_page(folder)
