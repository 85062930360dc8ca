from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.steps.fitting import Task, search
    from lsmm.study.steps.store import read_folds, write_json

    task = Task(snakemake.params.task, snakemake.threads)
    write_json(snakemake.output.search, search(task, read_folds(snakemake.input.folds)))
