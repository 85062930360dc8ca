from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.predictions import write_predictions
    from lsmm.study.records import FitRow
    from lsmm.study.steps.fitting import Task
    from lsmm.study.steps.store import read_folds, read_rows, write_json, write_objects
    from lsmm.study.steps.training import train_and_predict, train_fold

    task = Task(snakemake.params.task, snakemake.threads, read_rows(snakemake.input.clusters))
    folds = read_folds(snakemake.input.folds)
    search = read_rows(snakemake.input.search)
    fits: list[FitRow] = []
    is_learner = task.entry.kind == "learner"
    write_objects(snakemake.output.metrics, (train_fold(task, fold, search) for fold in folds) if is_learner else [])
    write_predictions(snakemake.output.predictions, [] if is_learner else train_and_predict(task, folds, search, fits))
    write_json(snakemake.output.fits, fits)
