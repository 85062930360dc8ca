from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.predictions import write_predictions
    from lsmm.study.records import FitRow
    from lsmm.study.steps.fitting import Task, train_folds
    from lsmm.study.steps.store import read_folds, read_rows, write_json

    task, inputs = Task(snakemake.params.task, snakemake.threads), snakemake.input
    fits: list[FitRow] = []
    predictions = train_folds(task, read_folds(inputs.folds), read_rows(inputs.search), fits)
    write_predictions(snakemake.output.predictions, predictions)
    write_json(snakemake.output.fits, fits)
