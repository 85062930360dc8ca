"""What passes from the config to the jobs, and between the jobs.

These are TypedDicts because they travel as JSON or as a rule's `params`, where Snakemake compares plain values only.
A setting such as lambda1 goes from `Config.settings` into `TaskSpec.points`, from which a `SearchRow` is chosen.
The fit at that point leaves a `FitRow` and its predictions, and these become the `MetricRow`s of scores.csv.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple, NotRequired, TypeAlias, TypedDict

from lsmm._support.entries import Kind

# The search's shared hold-out, as the name of a fold and of a batch.
HOLDOUT = "holdout"
# In place of a neighbour classifier's name, for a classifier that stands alone.
ALONE = ""
# What a sweep can move besides a setting: the size of a fold's training rows, or the whole point, through the grid.
TRAINING_ROWS, WHOLE_GRID = "training_rows", ""

Setting: TypeAlias = "bool | int | float | str | list[Setting] | dict[str, Setting] | None"
# One value for each setting of an estimator.
Point: TypeAlias = dict[str, Setting]
# For each setting, a list of values to search or one value to fix.
Grid: TypeAlias = dict[str, Setting]
ReaderOption: TypeAlias = str | int | bool | list[str] | dict[str, str]
Reduction: TypeAlias = Literal["auto", "none", "pca", "svd"]
SplitKind: TypeAlias = Literal["random", "stratified", "given"]


# What config.yaml says.


class DatasetItem(TypedDict):
    """It may also hold the readers' options."""

    name: str
    path: NotRequired[str | list[str]]
    test: NotRequired[str | list[str]]
    test_label_file: NotRequired[str]
    reduce: NotRequired[Reduction]
    max_components: NotRequired[int]
    standardize: NotRequired[bool | Literal["auto"]]
    encoder: NotRequired[str]
    rich_text: NotRequired[bool | Literal["auto"]]
    tag_blank_rows: NotRequired[bool]
    settings: NotRequired[dict[str, Grid]]


class MethodItem(TypedDict):
    name: str
    classifier: NotRequired[str]
    learner: NotRequired[str]
    settings: NotRequired[Grid]
    raw_features: NotRequired[bool]


class SweepItem(TypedDict):
    method: str
    settings: dict[str, list[Setting]]
    datasets: NotRequired[list[str]]


class Config(TypedDict, total=False):
    """A file gives some of these keys. A study's config has them all, with the defaults filled in."""

    study: str
    datasets: list[str | DatasetItem]
    methods: list[str | MethodItem]
    settings: dict[str, Grid]
    sensitivity: list[str | SweepItem]
    extends: str
    metrics: list[str]
    show: list[str]
    control: str
    holdout: float
    folds: int
    repeats: int
    nested: bool
    select_by: str
    threshold: str | float
    split: SplitKind
    seed: int
    neighbors: int
    pca_variance: float
    pca_rows: Literal["training", "all"]
    center: bool
    rare_labels: Literal["keep", "drop"]
    mirror: str
    threads: int
    folds_per_job: int
    corpora: list[str]


# What a job is told.


class Source(TypedDict):
    """How to get a data set: from a `generator`, or from its files."""

    name: str
    generator: NotRequired[str]
    files: NotRequired[list[str]]
    test: NotRequired[list[str]]
    options: NotRequired[dict[str, ReaderOption]]
    test_label_file: NotRequired[str]
    # For a named data set, the SHA-256 that each of its files must have.
    checksums: NotRequired[dict[str, str]]


class StoredFolds(TypedDict):
    folder: str
    checksum: str  # of its folds.csv
    contents: str  # of the data that it was made for


class SplitSpec(TypedDict):
    split: SplitKind
    folds: int
    repeats: int
    holdout: float
    nested: bool
    seed: int
    # Whether copied rows count as one group. The named data sets keep their published protocol.
    join_copies: NotRequired[bool]
    stored: NotRequired[StoredFolds]


class FeatureSettings(TypedDict, total=False):
    """Arguments of FeaturePreparation."""

    reduce: Reduction
    variance: float
    max_components: int
    standardize: bool | Literal["auto"]
    keep_sparse: bool
    rich_text: bool


class PreparationSpec(TypedDict):
    features: FeatureSettings
    all_rows: bool
    center: bool
    drop_rare_labels: bool
    encoder: NotRequired[str]
    match_names: NotRequired[bool]
    # A user's own file is prepared as by `lsmm fit`. The named data sets keep their published protocol.
    is_own: NotRequired[bool]
    accepts_sparse: NotRequired[bool]
    mark_unfamiliar: NotRequired[bool]
    tag_blank_rows: NotRequired[bool]


class EntrySpec(TypedDict):
    """The fields of an Entry on which its results depend."""

    name: str
    kind: Kind
    estimator: str | None
    fixed: dict[str, object]
    path: str | None


class TaskSpec(TypedDict):
    entry: EntrySpec
    points: list[Point]
    # What goes on top of a learner, or ALONE.
    classifiers: list[str]
    neighbors: int
    select_by: str
    threshold: str  # a rule, or "" for the classifiers' own decisions
    seed: int
    dataset: str


class SweepSpec(TypedDict):
    """One setting's values, for the method that puts `classifier` on top of an entry."""

    classifier: str
    setting: str
    values: list[Setting]


class Target(NamedTuple):
    """Where a swept setting goes: to the entry's estimator, or to the neighbour classifier on top of it."""

    parameter: str
    of_vote: bool


def target_of(sweep: SweepSpec, entry_parameters: Collection[str]) -> Target:
    """`neighbors` is the config's word for the number that vote, whatever a learner's own settings are called."""
    setting, has_vote = sweep["setting"], sweep["classifier"] != ALONE
    if setting == "neighbors" and (has_vote or setting not in entry_parameters):
        return Target("n_neighbors", has_vote)
    return Target(setting, has_vote and setting not in entry_parameters)


class PredictionFile(TypedDict):
    path: str
    methods: list[str]  # those to take from it


class MeasureSpec(TypedDict):
    dataset: str
    files: list[PredictionFile]
    metrics: list[str]  # beyond the usual built-in ones
    # Draws the resamples of a given split's test rows; None for cross-validation.
    bootstrap_seed: int | None


# What a job leaves.


class Split(TypedDict):
    # For each repeat, each row's test fold, HELD_OUT or TRAINING. The folds' numbers run on through the repeats.
    folds: list[list[int]]
    # For each fold with a search of its own, the training rows on which that search is scored.
    holdouts: list[list[int]]
    # A number that each row shares with its copies, if groups part some. No copy of a test row is trained on.
    copies: list[int] | None
    # The columns of the labels in use, with their names and their numbers of positive rows and of known ones.
    labels: list[int]
    label_names: list[str]
    positives: list[int]
    known: list[int]
    all_labels: int  # with those that no row has
    seed: int
    contents: str
    checksums: dict[str, str]
    rows: int
    features: int
    cells: int  # the values that the features store, which for sparse ones are those that are not 0
    cardinality: float


class Width(TypedDict):
    """A fold's features after the reduction."""

    features: int
    variance_kept: float


class Clustering(TypedDict):
    """What k-means found on one fold."""

    fold: str
    n_clusters: int
    seed: int
    seconds: float
    clusters: list[int]  # of each training row


class PointRow(TypedDict):
    """The metrics of one classifier at one point, on one fold."""

    classifier: str
    fold: str
    settings: Point
    metrics: dict[str, float]
    collapsed: bool


class SearchRow(PointRow):
    mean_rank: float
    criterion: float  # the value of what `select_by` names
    chosen: bool
    # Of the chosen point: its lead over the runner-up in the criterion, and its settings that end the grid.
    margin: float
    edge: str


class SweepRow(PointRow):
    setting: str
    value: Setting


class FitRow(TypedDict):
    classifier: str
    fold: str
    settings: Point
    fit_seconds: float
    predict_seconds: float
    n_iter: int | None
    stop_reason: str
    objective_curve: list[float]
    skewness: float | None
    refusal: str  # why the study's target precision or recall could not be promised


class MetricRow(TypedDict):
    method: str
    fold: int
    metrics: dict[str, float]


class LabelRow(TypedDict):
    method: str
    label: int
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    auc: float


class Measured(TypedDict):
    """All that is computed from the predictions for one data set."""

    metrics: list[MetricRow]
    labels: list[LabelRow]
    # For a given split: by method and metric, the value on each resample of the test rows.
    bootstrap: dict[str, dict[str, list[float]]]
