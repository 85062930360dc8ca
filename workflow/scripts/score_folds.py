from lsmm.study.steps.jobs import job
from lsmm.study.steps.scoring import score_folds
from lsmm.study.steps.store import read_folds, read_models, write_json
from lsmm.study.steps.task import Task

with job(snakemake):
    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    write_json(snakemake.output.scores, score_folds(task, read_folds(inputs.folds), read_models(inputs.models)))
