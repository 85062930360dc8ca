"""Which shared files make up a study."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

from lsmm.registry import ENTRIES
from lsmm.study.batches import subset_batches
from lsmm.study.planning.config import MACHINE_KEYS, part_of
from lsmm.study.planning.digest import checksums
from lsmm.study.planning.methods import own_item
from lsmm.study.planning.plan import Data, Facts, Fit, StudyPlan, short_hash
from lsmm.study.records import Config, MeasureSpec, PredictionFile

FileKind: TypeAlias = Literal["split", "encoder", "widths", "measured", "search", "fits", "sweeps"]


class FitListing(TypedDict):
    entry: str
    revision: int
    # The classifier of each method that the study takes from it, and of each that it sweeps.
    methods: dict[str, str]
    swept: dict[str, str]
    files: dict[FileKind, list[str]]


class JobListing(TypedDict):
    log: str
    preparation: str
    entry: str
    batch: str


class DatasetListing(TypedDict):
    name: str
    facts: Facts
    # The methods whose rows come from the stored study.
    kept: list[str]
    predictions: list[PredictionFile]
    fits: list[FitListing]
    jobs: list[JobListing]
    files: dict[FileKind, list[str]]


class MethodRow(TypedDict):
    method: str
    entry: str
    classifier: str
    remark: str


class Listing(TypedDict):
    """All that the job which gathers a study's tables is told."""

    config: Config
    datasets: list[DatasetListing]
    methods: list[MethodRow]  # those that the config lists
    order: list[str]  # those, and the stored ones
    outdated: list[str]
    # The checksum of each file of the stored study. As inputs they would be brought up to date, which can take hours.
    stored: dict[str, str]


def _new_predictions(study: StudyPlan, data: Data) -> list[PredictionFile]:
    return [
        PredictionFile(path=f"{fit.folder}/{fit.rules[-1]}-{batch}.parquet", methods=list(fit.methods))
        for fit in study.fits_on(data)
        for batch in study.batches
        if fit.methods
    ]


def _stored_predictions(study: StudyPlan, data: Data, methods: list[str]) -> list[PredictionFile]:
    stored = study.stored
    held = [method for method in methods if stored and stored.has_predictions(data.name, method)]
    return [PredictionFile(path=stored.predictions, methods=held)] if stored and held else []


def _measure(study: StudyPlan, data: Data) -> dict[str, MeasureSpec]:
    """The job that computes the data set's metrics, by its output. There is none if all are stored."""
    files = _stored_predictions(study, data, data.remeasured) + _new_predictions(study, data)
    seed = data.split["seed"] if data.split["split"] == "given" else None
    spec = MeasureSpec(dataset=data.name, files=files, metrics=study.unusual_metrics, bootstrap_seed=seed)
    return {f"{data.folder}/measured-{short_hash(spec)}.json": spec} if files else {}


def measures(study: StudyPlan) -> dict[str, MeasureSpec]:
    return {file: spec for data in study.data for file, spec in _measure(study, data).items()}


def _fit_listing(study: StudyPlan, fit: Fit) -> FitListing:
    def per_batch(name: str, wanted: object) -> list[str]:
        return [f"{fit.folder}/{name}-{batch}.json" for batch in study.batches if wanted]

    swept = {sweep["classifier"] for sweep in fit.sweeps}
    searched = fit.search_batches(study.batches) if fit.methods else []
    of_entry = {name: each.classifier for name, each in study.methods.items() if each.entry.name == fit.entry.name}
    return FitListing(
        entry=fit.entry.name,
        revision=fit.entry.revision,
        methods=fit.methods,
        swept={name: classifier for name, classifier in of_entry.items() if classifier in swept},
        files={
            "search": [f"{fit.folder}/search-{batch}.json" for batch in searched],
            "fits": per_batch(fit.rules[-1], fit.methods),
            "sweeps": per_batch(f"sweeps-{short_hash(fit.sweeps)}", fit.sweeps),
        },
    )


def _jobs(study: StudyPlan, data: Data) -> Iterator[JobListing]:
    """Those behind the data set's results, whichever study first ran them, each after those that it waits for."""

    def job(folder: str, name: str, preparation: str = "", entry: str = "", batch: str = "") -> JobListing:
        log = f"{folder}/logs/{name}{f'-{batch}' if batch else ''}.log"
        return JobListing(log=log, preparation=preparation, entry=entry, batch=batch)

    if study.reads(data):
        yield job(data.folder, "split")
    if data.embedding and study.fits_on(data):
        yield job(data.embedding.folder, "embed")
    for fit in study.fits_on(data):
        preparation, searched = Path(fit.features_folder).name, fit.search_batches(study.batches)
        for batch in searched + study.batches:
            steps = ["search"] if batch in searched else fit.rules * bool(fit.methods)
            clusterings = [f"kmeans-{count}" for count in fit.cluster_counts if steps]
            subsets = []
            if fit.sweeps and batch not in searched:
                steps, subsets = [*steps, f"sweeps-{short_hash(fit.sweeps)}"], subset_batches(batch, fit.sweeps)
            yield from (job(fit.features_folder, "pca", preparation, "", each) for each in (batch, *subsets))
            yield from (job(fit.features_folder, each, preparation, "", batch) for each in clusterings)
            yield from (job(fit.folder, step, preparation, fit.entry.name, batch) for step in steps)
    yield from (job(data.folder, Path(file).stem) for file in _measure(study, data))


def _dataset_listing(study: StudyPlan, data: Data) -> DatasetListing:
    fits = study.fits_on(data)
    # The table of data sets describes the reduced features, if any method takes them.
    is_as_stored = study.stored is not None and study.stored.item(data.name) == data.item
    described = [] if is_as_stored else sorted(fits, key=lambda fit: fit.entry.raw_features)[:1]
    return DatasetListing(
        name=data.name,
        facts=data.facts,
        kept=data.kept,
        predictions=_stored_predictions(study, data, data.kept) + _new_predictions(study, data),
        fits=[_fit_listing(study, fit) for fit in fits],
        jobs=list({job["log"]: job for job in _jobs(study, data)}.values()),
        files={
            "split": [f"{data.folder}/split.json"] if study.reads(data) else [],
            "encoder": [f"{data.embedding.folder}/revision.json"] if data.embedding and fits else [],
            "widths": [f"{fit.features_folder}/widths-{batch}.json" for fit in described for batch in study.batches],
            "measured": list(_measure(study, data)),
        },
    )


def _spelt_out(study: StudyPlan) -> Config:
    """The config with all that it chose by name, so that the report and a study that extends it need nothing else."""
    config = part_of(study.config, set(study.config) - set(MACHINE_KEYS))
    defined = {*ENTRIES, *(item["name"] for item in config["methods"] if isinstance(item, dict))}
    entries = {study.methods[name].entry.name: study.methods[name].entry for name in study.listed}
    config["methods"] = config["methods"] + [own_item(entries[name]) for name in entries if name not in defined]
    config["datasets"] = [data.item for data in study.data]
    config["show"] = study.shown if config["show"] else []
    config["control"] = next(iter(study.methods_called(config["control"])), "")
    return config


def manifest(study: StudyPlan) -> Listing:
    listed = {name: study.methods[name] for name in study.listed}
    return Listing(
        config=_spelt_out(study),
        datasets=[_dataset_listing(study, data) for data in study.data],
        methods=[
            MethodRow(method=name, entry=entry.name, classifier=classifier, remark=entry.remark)
            for name, (entry, classifier) in listed.items()
        ],
        order=list(study.methods),
        outdated=[name for name in study.methods if any(name in data.outdated for data in study.data)],
        stored=checksums([*study.stored.files, study.stored.predictions]) if study.stored else {},
    )


def manifest_files(listing: Listing, *kinds: FileKind) -> list[str]:
    """The listed files of those kinds; by default all that the tables are made from."""
    files: list[str] = []
    for dataset in listing["datasets"]:
        for by_kind in (dataset["files"], *(fit["files"] for fit in dataset["fits"])):
            files += [file for kind in kinds or by_kind for file in by_kind.get(kind, [])]
        if not kinds:
            files += [each["path"] for each in dataset["predictions"] if each["path"] not in listing["stored"]]
    return files
