from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.steps.fitting import Task
    from lsmm.study.steps.searching import search
    from lsmm.study.steps.store import read_folds, read_rows, write_json

    task = Task(snakemake.params.task, snakemake.threads, read_rows(snakemake.input.clusters))
    write_json(snakemake.output.search, search(task, read_folds(snakemake.input.folds)))
