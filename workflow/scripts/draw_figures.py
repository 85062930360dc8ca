from lsmm.study.steps.jobs import job

with job(snakemake):
    from pathlib import Path

    from lsmm.papers.report import report_of
    from lsmm.reporting.parts import write_anew

    folder = Path(snakemake.input.provenance).parent
    write_anew(folder / "figures", report_of(folder, tested=True).write_figures)
