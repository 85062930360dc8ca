from lsmm.study.predictions import write_predictions
from lsmm.study.records import FitRow
from lsmm.study.steps.jobs import job
from lsmm.study.steps.predicting import predict_folds
from lsmm.study.steps.store import read_folds, read_models, write_json
from lsmm.study.steps.task import Task

with job(snakemake):
    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    fits: list[FitRow] = []
    predictions = predict_folds(task, read_folds(inputs.folds), read_models(inputs.models), fits)
    write_predictions(snakemake.output.predictions, predictions)
    write_json(snakemake.output.fits, fits)
