from lsmm.study.steps.jobs import job

with job(snakemake):
    from pathlib import Path

    file = Path(snakemake.output.file)
    if not file.exists():  # it has been deleted, or the study does not support it
        from lsmm.papers.report import report_of
        from lsmm.reporting.parts import write_one

        report = report_of(file.parents[1], tested=True)
        write_one(file, report.write_tables if snakemake.wildcards.kind == "tables" else report.write_figures)
