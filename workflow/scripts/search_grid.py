from lsmm.study.jobs import job
from lsmm.study.searching import search
from lsmm.study.store import read_clusters, read_folds, write_json
from lsmm.study.task import Task

with job(snakemake):
    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    write_json(snakemake.output.search, search(task, read_folds(inputs.folds), read_clusters(inputs.clusters)))
