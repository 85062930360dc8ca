from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.predictions import write_predictions
    from lsmm.study.records import FitRow
    from lsmm.study.steps.fitting import Task
    from lsmm.study.steps.store import read_folds, read_objects, write_json
    from lsmm.study.steps.training import evaluate_folds

    task = Task(snakemake.params.task, snakemake.threads)
    folds = read_folds(snakemake.input.folds)
    metrics = read_objects(*snakemake.input.metrics)
    fits: list[FitRow] = []
    write_predictions(snakemake.output.predictions, evaluate_folds(task, folds, metrics, fits))
    write_json(snakemake.output.fits, fits)
