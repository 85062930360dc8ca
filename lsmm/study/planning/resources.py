"""What a job asks a cluster for, from the size of its data. The figures are generous, and a retry doubles them."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from lsmm.study.planning.plan import Data, Fit
from lsmm.study.records import MeasureSpec, Point, Split

_INTERPRETER_MB = 700
_SPARE_MINUTES = 5
_FLOPS_PER_MINUTE = 6e11  # a tenth of a recent core's peak
_SVD_WIDTH = 300
_SCORES_PER_MINUTE = 2e7
_BOOTSTRAP_FACTOR = 10
_RICH_TEXT_FACTOR = 20
_MOST_GROUPED_BYTES = 3e9
# The worst case of an unknown method soon passes any node, so its first request stops at these.
_MOST_GUESSED_BYTES, _MOST_GUESSED_MINUTES = 16e9, 12 * 60
_Wildcards = TypeVar("_Wildcards")


class Size(NamedTuple):
    rows: int
    features: int
    width: int  # at most, once reduced
    labels: int
    cells_per_row: int  # fewer than the features if they are sparse


def split_size(data: Data) -> Size:
    path = Path(data.folder, "split.json")
    if not path.is_file():  # a dry run; Snakemake asks again when the job is due
        return Size(0, 0, 0, 0, 0)
    split: Split = json.loads(path.read_text(encoding="utf-8"))
    rows, features = split["rows"], split["features"]
    return Size(rows, features, features, len(split["labels"]), math.ceil(split.get("cells", 0) / rows))


def reduced_size(size: Size, fit: Fit, stays_sparse: bool) -> Size:
    features = fit.preparation["features"]
    if features["reduce"] in ("auto", "svd"):
        return size._replace(width=min(size.width, features.get("max_components", _SVD_WIDTH)))
    if stays_sparse:
        is_rich = features.get("rich_text", fit.entry.accepts_sparse)
        return size._replace(width=size.cells_per_row * (_RICH_TEXT_FACTOR if is_rich else 1))
    return size


def _megabytes(files: list[str]) -> float:
    return sum(Path(file).stat().st_size for file in files if Path(file).is_file()) / 1e6


def reading_needs(files: list[str]) -> tuple[float, float]:
    """Megabytes and minutes. A compressed file can hold a hundred times its size."""
    megabytes = _megabytes(files)
    return _INTERPRETER_MB + 300 + min(100 * megabytes, 2000 + 20 * megabytes), _SPARE_MINUTES + megabytes / 20


def embedding_needs(files: list[str]) -> tuple[float, float]:
    """For an encoder of BERT's size on one core."""
    megabytes, minutes = reading_needs(files)
    return megabytes + 4000, minutes + 20 * _megabytes(files)


def feature_needs(fit: Fit, n_folds: int) -> tuple[float, float]:
    n, d, width, *_ = reduced_size(split_size(fit.data), fit, stays_sparse=fit.entry.raw_features)
    megabytes, minutes = reading_needs(fit.data.inputs)
    return megabytes + 8e-6 * width * 8 * (n + d), minutes + n_folds * 40 * width**2 * (n + d) / _FLOPS_PER_MINUTE


def kmeans_needs(fit: Fit, n_clusters: int, n_folds: int) -> tuple[float, float]:
    n, _, d, *_ = reduced_size(split_size(fit.data), fit, stays_sparse=False)
    size = 40.0 * n * d + 500 * n * n_clusters
    return _INTERPRETER_MB + size / 1e6, _SPARE_MINUTES + n_folds * 6000 * n * d * n_clusters / _FLOPS_PER_MINUTE


def _rank(settings: Point, d: int) -> int:
    """Float32 columns of a map, with padding."""
    if settings.get("solver") == "descent":  # LIMIC's own optimiser: full rank, in float64
        return 2 * (d + 31)
    wanted = settings.get("n_components", "auto")
    return 32 if wanted == "auto" else min(d, wanted if isinstance(wanted, int) else d) + 31


def fit_needs(fit: Fit, n_fits: int) -> tuple[float, float]:
    n, _, d, q, _ = reduced_size(split_size(fit.data), fit, stays_sparse=fit.entry.accepts_sparse)
    n_fits *= fit.fits_per_point
    rows = 80.0 * n * d
    if fit.entry.estimator is None:
        size, work = rows, 8.0 * n * n * d
    elif fit.entry.name.startswith(("LSMM", "LIMIC")):
        rank = max(_rank(point, d) for point in fit.points)
        size, work = rows + q * (3 * d * rank * 140 + 200 * n), q * n * rank * (600 * d + 10 * n)
    elif fit.entry.accepts_sparse:  # AutoLSMM and VoteLSMM work on many rows in groups or batches
        size, work = rows + min(48 * n * n, _MOST_GROUPED_BYTES) + 400 * n * q, 2e5 * n * (10 * d + 100 * q)
    else:  # it may keep a kernel, or a tree's leaves for every label
        size = rows + min(48 * n * n + 8000 * n * q, _MOST_GUESSED_BYTES)
        work = min(40 * n**3 + 200 * n * d * d * q, _MOST_GUESSED_MINUTES * _FLOPS_PER_MINUTE / n_fits)
    # A search holds every point's scores for a fold.
    size += (30 if fit.threshold else 3) * n * q * len(fit.points) * len(fit.classifiers)
    return _INTERPRETER_MB + size / 1e6, _SPARE_MINUTES + n_fits * work / _FLOPS_PER_MINUTE


def measure_needs(data: Data, spec: MeasureSpec) -> tuple[float, float]:
    """It holds one fold of one method at a time."""
    n, _, _, q, _ = split_size(data)
    n_methods = len({method for file in spec["files"] for method in file["methods"]})
    passes = data.split["repeats"] if spec["bootstrap_seed"] is None else _BOOTSTRAP_FACTOR
    megabytes = _INTERPRETER_MB + 500 + 100 * n * q / data.split["folds"] / 1e6
    return megabytes, _SPARE_MINUTES * (1 + len(spec["metrics"])) + passes * n_methods * n * q / _SCORES_PER_MINUTE


def growing(needs: Callable[[_Wildcards], tuple[float, float]]) -> dict[str, Callable[..., int]]:
    """Snakemake's `resources`, from megabytes and minutes as a function of the wildcards."""

    def resource(position: int) -> Callable[..., int]:
        # Naming `input` makes Snakemake wait for the inputs before it asks.
        return lambda wildcards, input, attempt: math.ceil(needs(wildcards)[position] * 2 ** (attempt - 1))

    return {"mem_mb": resource(0), "runtime": resource(1)}
