"""The work that a config asks for.

Work is filed under results/_shared/<data>/<features>/<fit>/, each level named by a hash of the settings that
it depends on. So studies share whatever they have in common, and a changed setting redoes only what lies below it.
"""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypedDict

from lsmm._support.entries import VOTES, Entry
from lsmm.evaluation.metric_names import BUILT_IN, MEAN_RANK
from lsmm.study.batches import batches, searched_on
from lsmm.study.planning.methods import PlannedMethod
from lsmm.study.planning.stored import StoredStudy
from lsmm.study.records import (
    Config,
    DatasetItem,
    EntrySpec,
    Point,
    PreparationSpec,
    Source,
    SplitSpec,
    SweepSpec,
    TaskSpec,
)

RESULTS = "results"
SHARED = f"{RESULTS}/_shared"
DOWNLOADS = "data/downloads"
# Planning imports no estimator, so it knows LSMM by name. A fit that `kmeans` has not served finds its own clusters.
_LSMM_PATHS = ("lsmm.LSMM", "lsmm.learners.lsmm.estimator.LSMM")
_USUAL_CLUSTERS = 3


def short_hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]


def slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "-", plain).strip("-")[:40] or "x"


def folder_for(name: str, content: object) -> str:
    """Safe in any path or command, and the same exactly when the content is."""
    return f"{slug(name)}-{short_hash([name, content])}"


class Facts(TypedDict):
    domain: str
    published: bool  # in the LSMM paper
    note: str


class Embedding(NamedTuple):
    """A data set's texts and names under an encoder. Every split and every method shares them."""

    source: Source
    encoder: str  # a folder, or a name on the Hub

    @property
    def key(self) -> str:
        return folder_for(self.source["name"], [self.source, self.encoder])

    @property
    def folder(self) -> str:
        return f"{SHARED}/embeddings/{self.key}"

    @property
    def download(self) -> str | None:
        """Where the model is fetched to, unless the user has it in a folder."""
        is_at_hand = Path(self.encoder).expanduser().is_dir()
        return None if is_at_hand else f"{DOWNLOADS}/encoders/{folder_for(self.encoder, None)}"

    @property
    def model_folder(self) -> str:
        return f"{self.download}/model" if self.download else str(Path(self.encoder).expanduser())


@dataclass
class Data:
    """A data set and how it is split."""

    item: DatasetItem
    source: Source
    split: SplitSpec
    inputs: list[str]
    facts: Facts
    # The methods whose results on it come from the stored study, and those of them that are measured again.
    kept: list[str] = field(default_factory=list)
    remeasured: list[str] = field(default_factory=list)
    # Those of `kept` that this study would fit differently.
    outdated: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.source["name"]

    @property
    def key(self) -> str:
        return folder_for(self.name, [self.source, self.split])

    @property
    def folder(self) -> str:
        return f"{SHARED}/{self.key}"

    @property
    def embedding(self) -> Embedding | None:
        return Embedding(self.source, self.item["encoder"]) if "encoder" in self.item else None

    @property
    def own_files(self) -> list[str]:
        """The user's files. Those of a named data set are pinned by their checksums instead."""
        return [file for file in self.inputs if file not in self.source.get("checksums", {})]


@dataclass
class Fit:
    """One entry on one data set: its search, its training on each fold, and its predictions."""

    data: Data
    preparation: PreparationSpec
    entry: Entry
    points: list[Point]
    classifiers: list[str]
    neighbors: int
    select_by: str
    threshold: str
    # The study's methods that come from this fit, with the classifier of each. A fit that is only swept has none.
    methods: dict[str, str] = field(default_factory=dict)
    sweeps: list[SweepSpec] = field(default_factory=list)

    @property
    def features_folder(self) -> str:
        return f"{self.data.folder}/features-{short_hash(self.preparation)}"

    @property
    def task(self) -> TaskSpec:
        """All that its jobs are told."""
        entry = self.entry
        return TaskSpec(
            entry=EntrySpec(
                name=entry.name,
                kind=entry.kind,
                estimator=entry.estimator,
                fixed=entry.fixed | entry.as_published,
                path=entry.path,
            ),
            points=self.points,
            classifiers=self.classifiers,
            neighbors=self.neighbors,
            select_by=self.select_by if len(self.points) > 1 else MEAN_RANK,
            threshold=self.threshold,
            seed=self.data.split["seed"],
            dataset=self.data.name,
        )

    @property
    def folder(self) -> str:
        return f"{self.features_folder}/{folder_for(self.entry.name, self.task)}"

    @property
    def import_paths(self) -> list[str]:
        """What its jobs load by name, and what a search of their imports would therefore miss."""
        paths = [self.entry.estimator, self.entry.path, *map(VOTES.get, self.classifiers)]
        return [path for path in paths if path]

    @property
    def cluster_counts(self) -> list[int]:
        """The numbers of clusters for which `kmeans` serves its points."""
        points = [{**self.entry.fixed, **point} for point in self.points if self.entry.estimator in _LSMM_PATHS]
        served = [each for each in points if each.get("partition") == "cluster" and "random_state" not in each]
        counts = [each.get("n_clusters", _USUAL_CLUSTERS) for each in served]
        return sorted({count for count in counts if isinstance(count, int)})

    @property
    def fits_per_point(self) -> int:
        """At most, on one fold. A threshold rule takes a five-fold cross-validation of the training rows."""
        return 6 if self.threshold else 1

    @property
    def rules(self) -> list[str]:
        """Those that lead from a batch of folds to its predictions, which the last of them writes."""
        if self.entry.kind == "classifier":
            return ["train"]
        return ["evaluate"] if self.entry.estimator is None else ["train", "evaluate"]

    def search_batches(self, batches: list[str]) -> list[str]:
        """Those whose searches choose the settings for these batches of folds."""
        searched = dict.fromkeys(searched_on(batch, self.data.split["nested"]) for batch in batches)
        return list(searched) if len(self.points) > 1 else []


@dataclass
class StudyPlan:
    name: str
    config: Config
    data: list[Data]
    # Those that the config lists, and then the others of the stored study.
    methods: dict[str, PlannedMethod]
    listed: list[str]
    stored: StoredStudy | None
    fits: list[Fit] = field(default_factory=list)

    @property
    def batches(self) -> list[str]:
        """Runs of folds that make one job each."""
        split = self.data[0].split
        return batches(split["folds"] * split["repeats"], self.config["folds_per_job"])

    @property
    def unusual_metrics(self) -> list[str]:
        """Those of the config that not every study stores."""
        return [name for name in dict.fromkeys(self.config["metrics"]) if name not in BUILT_IN]

    def methods_called(self, name: str) -> list[str]:
        """A method by its name, or a learner's methods by the learner's."""
        return (
            [name] if name in self.methods else [key for key, each in self.methods.items() if each.entry.name == name]
        )

    @property
    def shown(self) -> list[str]:
        """In the order of `show`, and with the control; all methods if there is no `show`."""
        if not self.config["show"]:
            return list(self.methods)
        names = [*self.config["show"], self.config["control"]]
        return list(dict.fromkeys(method for name in names for method in self.methods_called(name)))

    def fits_on(self, data: Data) -> list[Fit]:
        return [fit for fit in self.fits if fit.data is data]

    def reads(self, data: Data) -> bool:
        """A data set that the stored study covers wholly, as it is defined here, is neither fetched nor read."""
        return bool(self.fits_on(data)) or self.stored is None or self.stored.item(data.name) != data.item
