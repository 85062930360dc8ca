"""What a job asks a cluster for, from the size of its data. The figures are generous, and a retry doubles them."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from lsmm.study.planning.plan import SHARED, Fit

_INTERPRETER_MB = 700
_SPARE_MINUTES = 5
_FLOPS_PER_MINUTE = 6e11  # a tenth of a recent core's peak
_SVD_WIDTH = 300


class Size(NamedTuple):
    rows: int
    features: int
    width: int  # at most, once reduced
    labels: int


def _size(fit: Fit) -> Size:
    path = Path(SHARED, fit.data.key, "split.json")
    if not path.is_file():  # a dry run; Snakemake asks again when the job is due
        return Size(0, 0, 0, 0)
    split, features = json.loads(path.read_text()), fit.preparation["features"]
    capped = features["reduce"] in ("auto", "svd")
    width = min(split["features"], features.get("max_components", _SVD_WIDTH)) if capped else split["features"]
    return Size(split["rows"], split["features"], width, len(split["labels"]))


def reading_needs(files: list[str]) -> tuple[float, float]:
    """Megabytes and minutes. A compressed file can hold a hundred times its size."""
    megabytes = sum(Path(file).stat().st_size for file in files if Path(file).is_file()) / 1e6
    return _INTERPRETER_MB + 300 + min(100 * megabytes, 2000 + 20 * megabytes), _SPARE_MINUTES + megabytes / 20


def feature_needs(fit: Fit, n_folds: int) -> tuple[float, float]:
    (n, d, width, _), (megabytes, minutes) = _size(fit), reading_needs(fit.data.inputs)
    return megabytes + 8e-6 * width * 8 * (n + d), minutes + n_folds * 40 * width**2 * (n + d) / _FLOPS_PER_MINUTE


def _rank(settings: dict[str, Any], d: int) -> int:
    """Float32 columns of a map, with padding."""
    if settings.get("solver") == "descent":  # LIMIC's own optimiser: full rank, in float64
        return 2 * (d + 31)
    wanted = settings.get("n_components", "auto")
    return 32 if wanted == "auto" else min(d, wanted if isinstance(wanted, int) else d) + 31


def fit_needs(fit: Fit, n_fits: int) -> tuple[float, float]:
    n, _, d, q = _size(fit)
    rows = 80 * n * d
    if fit.entry.estimator is None:
        size, work = rows, 8 * n * n * d
    elif fit.entry.name.startswith(("LSMM", "LIMIC")):
        rank = max(_rank(point, d) for point in fit.points)
        size, work = rows + q * (3 * d * rank * 140 + 200 * n), q * n * rank * (600 * d + 10 * n)
    else:  # it may keep a kernel, or a tree's leaves for every label
        size, work = rows + 48 * n * n + 8000 * n * q, 40 * n**3 + 200 * n * d * d * q
    return _INTERPRETER_MB + size / 1e6, _SPARE_MINUTES + n_fits * work / _FLOPS_PER_MINUTE


def growing(needs: Callable[[Any], tuple[float, float]]) -> dict[str, Callable[..., int]]:
    """Snakemake's `resources`, from megabytes and minutes as a function of the wildcards."""

    def resource(position: int) -> Callable[..., int]:
        # Naming `input` makes Snakemake wait for the inputs before it asks.
        return lambda wildcards, input, attempt: math.ceil(needs(wildcards)[position] * 2 ** (attempt - 1))

    return {"mem_mb": resource(0), "runtime": resource(1)}
