from lsmm.study.steps.jobs import job
from lsmm.study.steps.store import read_folds, read_rows, write_json
from lsmm.study.steps.sweeping import sweep_folds
from lsmm.study.steps.task import Task

with job(snakemake):
    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    rows = sweep_folds(task, snakemake.params.sweeps, read_folds(inputs.folds), read_rows(inputs.search))
    write_json(snakemake.output.scores, rows)
