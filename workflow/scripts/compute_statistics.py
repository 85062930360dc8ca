from lsmm.study.steps.jobs import job

with job(snakemake):
    from pathlib import Path

    from lsmm.papers.which_study import study_of
    from lsmm.reporting.statistics import write_statistics

    folder = Path(snakemake.input.provenance).parent
    write_statistics(study_of(folder), folder)
