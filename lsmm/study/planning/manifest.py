"""Which shared files make up a study."""

from typing import Any

from lsmm.study.planning.config import MACHINE_KEYS
from lsmm.study.planning.plan import SHARED, StudyPlan
from lsmm.study.results import TABLES


def manifest(study: StudyPlan) -> dict[str, Any]:
    """All that the job which gathers the study's tables is told."""
    datasets = []
    for data in study.data:
        fits = [fit for fit in study.fits if fit.data is data]
        reduced = min(fits, key=lambda fit: fit.entry.raw_features)
        datasets.append(
            {
                "name": data.source["name"],
                "facts": data.facts,
                "split": f"{SHARED}/{data.key}/split.json",
                "widths": [f"{reduced.features_folder}/widths-{batch}.json" for batch in study.batches],
                "fits": [
                    {
                        "entry": fit.entry.name,
                        "methods": fit.methods,
                        "clusters": fit.n_clusters,
                        "folder": fit.folder,
                        "scores": [f"{fit.folder}/scores-{batch}.json" for batch in study.batches],
                        "search": [f"{fit.folder}/search.json"] * (len(fit.points) > 1),
                        "sensitivity": [f"{fit.folder}/sensitivity-{b}.json" for b in study.batches if fit.sensitivity],
                    }
                    for fit in fits
                ],
            }
        )
    methods = [
        {"method": name, "entry": entry.name, "classifier": on_top or "", "remark": entry.remark}
        for name, (entry, on_top) in study.methods.items()
    ]
    config = {key: value for key, value in study.config.items() if key not in MACHINE_KEYS}
    # Items that were chosen by name are spelt out, so that another study can extend this one.
    config["datasets"] = study.items
    return {"config": config, "datasets": datasets, "methods": methods, "batches": study.batches}


def manifest_files(listing: dict[str, Any], *kinds: str) -> list[str]:
    """The listed files of those kinds; by default of all."""
    owners = [owner for dataset in listing["datasets"] for owner in (dataset, *dataset["fits"])]
    files: list[str] = []
    for kind in kinds or ("split", "widths", "scores", "search", "sensitivity"):
        for found in (owner[kind] for owner in owners if kind in owner):
            files += [found] if isinstance(found, str) else found
    stored = listing["config"]["extends"]
    return files + [f"{stored}/{table}.csv" for table in TABLES if stored and not kinds]
