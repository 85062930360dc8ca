from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.steps.fitting import Task
    from lsmm.study.steps.store import read_folds, read_rows, write_json
    from lsmm.study.steps.sweeping import sweep_folds

    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    folds, subsets = read_folds(inputs.folds), read_folds(*inputs.subsets)
    rows = sweep_folds(task, snakemake.params.sweeps, folds, subsets, read_rows(inputs.search))
    write_json(snakemake.output.scores, rows)
