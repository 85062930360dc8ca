from lsmm.study.steps.jobs import job
from lsmm.study.steps.searching import score_grid
from lsmm.study.steps.store import read_clusters, read_folds, write_json
from lsmm.study.steps.task import Task

with job(snakemake):
    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    rows = score_grid(task, read_folds(inputs.folds), read_clusters(inputs.clusters))
    write_json(snakemake.output.scores, rows)
