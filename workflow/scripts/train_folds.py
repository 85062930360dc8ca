from lsmm.study.steps.jobs import job
from lsmm.study.steps.store import read_clusters, read_folds, read_rows, write_models
from lsmm.study.steps.task import Task
from lsmm.study.steps.training import train_folds

with job(snakemake):
    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    models = train_folds(task, read_folds(inputs.folds), read_clusters(inputs.clusters), read_rows(inputs.search))
    write_models(snakemake.output.models, models)
