"""A study's steps run in this process, in the order of the workflow's rules, to spare each job's start-up."""

from collections import Counter
from pathlib import Path

from lsmm.study.batches import subset_batches
from lsmm.study.planning.manifest import manifest, measures
from lsmm.study.planning.plan import short_hash
from lsmm.study.planning.studies import Studies
from lsmm.study.predictions import write_predictions
from lsmm.study.steps.clustering import cluster_folds
from lsmm.study.steps.collecting import write_study
from lsmm.study.steps.fitting import Task
from lsmm.study.steps.measuring import measure
from lsmm.study.steps.preparing import embed, prepare_folds
from lsmm.study.steps.searching import search
from lsmm.study.steps.splitting import split_dataset
from lsmm.study.steps.store import (
    read_folds,
    read_json,
    read_objects,
    read_rows,
    write_arrays,
    write_folds,
    write_json,
    write_objects,
)
from lsmm.study.steps.sweeping import sweep_folds
from lsmm.study.steps.training import evaluate_folds, train_and_predict, train_fold


def planned(text, **overrides):
    """The checked plan for that config, which is written to the working folder."""
    Path("config.yaml").write_text(text, encoding="utf-8")
    studies = Studies([], overrides)
    return studies.named(studies.target().name)


def fitted(study):
    """How many of the plan's methods are fitted on each data set."""
    return Counter(fit.data.name for fit in study.fits for _ in fit.methods)


def _prepared(fit, batch):
    split, widths = read_json(f"{fit.data.folder}/split.json"), []
    file = f"{fit.features_folder}/folds-{batch}.npz"
    embeddings = fit.data.embedding and f"{fit.data.embedding.folder}/embeddings.npz"
    write_folds(file, prepare_folds(fit.data.source, split, fit.preparation, batch, widths, embeddings))
    write_json(f"{fit.features_folder}/widths-{batch}.json", widths)
    return list(read_folds(file))


def _task(fit, folds):
    seed, name = fit.data.split["seed"], fit.data.name
    clusterings = [each for count in fit.cluster_counts for each in cluster_folds(folds, count, seed, name)]
    return Task(fit.task, 1, clusterings)


def _predictions(task, folds, searched, fits):
    if task.entry.kind == "classifier":
        return train_and_predict(task, folds, searched, fits)
    write_objects("metrics.pickle", (train_fold(task, fold, searched) for fold in folds))
    return evaluate_folds(task, folds, read_objects("metrics.pickle"), fits)


def _run_fit(fit, batches):
    for batch in fit.search_batches(batches):
        folds = _prepared(fit, batch)
        write_json(f"{fit.folder}/search-{batch}.json", search(_task(fit, folds), folds))
    for batch in batches:
        folds, fits = _prepared(fit, batch), []
        searched = read_rows(f"{fit.folder}/search-{each}.json" for each in fit.search_batches([batch]))
        stem = f"{fit.folder}/{fit.rules[-1]}-{batch}"
        write_predictions(f"{stem}.parquet", _predictions(_task(fit, folds), folds, searched, fits))
        write_json(f"{stem}.json", fits)
        subsets = [fold for each in subset_batches(batch, fit.sweeps) for fold in _prepared(fit, each)]
        swept = sweep_folds(Task(fit.task, 1), fit.sweeps, folds, subsets, searched)
        write_json(f"{fit.folder}/sweeps-{short_hash(fit.sweeps)}-{batch}.json", swept)


def run(text):
    """Run that config's study up to its long tables, and give their folder."""
    study = planned(text)
    for data in filter(study.reads, study.data):
        write_json(f"{data.folder}/split.json", split_dataset(data.source, data.split, data.inputs))
        if embedding := data.embedding:
            write_arrays(f"{embedding.folder}/embeddings.npz", embed(data.source, embedding.model_folder).items())
            write_json(f"{embedding.folder}/revision.json", None)
    for fit in study.fits:
        _run_fit(fit, study.batches)
    for file, spec in measures(study).items():
        write_json(file, measure(spec))
    folder = Path("results", study.name)
    write_study(manifest(study), folder)
    return folder
