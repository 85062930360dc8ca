from lsmm.study.steps.jobs import job

with job(snakemake):
    from pathlib import Path

    from lsmm.papers.seeds import claims_by_seed, seed_table
    from lsmm.papers.which_study import study_of

    studies = [study_of(Path(page).parent) for page in snakemake.input.reports]
    seed_table(claims_by_seed(studies)).write(Path(snakemake.output[0]).parent)
