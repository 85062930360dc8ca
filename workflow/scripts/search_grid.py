from lsmm.study.steps.jobs import job
from lsmm.study.steps.searching import search
from lsmm.study.steps.store import read_clusters, read_folds, write_json
from lsmm.study.steps.task import Task

with job(snakemake):
    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    write_json(snakemake.output.search, search(task, read_folds(inputs.folds), read_clusters(inputs.clusters)))
