from snakemake.io import contains_wildcard

from lsmm.study.batches import fold_names, subset_batches
from lsmm.study.planning.digest import already_split, checksums, code_digest
from lsmm.study.planning.resources import embedding_needs, feature_needs, fit_needs, growing, kmeans_needs, measure_needs, reading_needs
from lsmm.study.records import WHOLE_GRID
from lsmm.study.results import PREDICTIONS

METRICS_FILE = f"{DATA}/measured-{{measure}}.json"


def data_of(wildcards):
    return STUDIES.data[wildcards.data] if "data" in wildcards.keys() else STUDIES.embedded[wildcards.embedded]


def features_of(wildcards):
    """A fit that uses these features."""
    return STUDIES.features[FEATURES.format(**wildcards)]


def fit_of(wildcards):
    return STUDIES.fits[FIT.format(**wildcards)]


def measure_of(wildcards):
    return STUDIES.measures[METRICS_FILE.format(**wildcards)]


def data_files(wildcards):
    """A newer date on the same content redoes nothing, unless a parent workflow may be about to rewrite the file."""
    data = data_of(wildcards)
    unchanged = set() if AS_MODULE else already_split(data)
    # Snakemake would take braces for a wildcard. Such a file is followed by its checksum alone.
    return [ancient(file) if file in unchanged else file for file in data.inputs if not contains_wildcard(file)]


def data_checksums(wildcards):
    """It must not take `input`, since Snakemake does not compare params that are derived from it."""
    return checksums(data_of(wildcards).own_files)


def encoder_downloads(datasets):
    embeddings = [data.embedding for data in datasets if data.embedding]
    return [f"{embedding.download}/revision.json" for embedding in embeddings if embedding.download]


def encoder_checksums(wildcards):
    """Of a model in a folder of the user's."""
    embedding = data_of(wildcards).embedding
    files = [] if embedding.download else sorted(Path(embedding.model_folder).rglob("*"))
    return checksums(str(file) for file in files if file.is_file() and ".git" not in file.parts)


def embedding_files(wildcards):
    embedding = features_of(wildcards).data.embedding
    return [f"{embedding.folder}/embeddings.npz"] if embedding else []


def stored_prediction_checksums(wildcards):
    return checksums(file["path"] for file in measure_of(wildcards)["files"] if not file["path"].startswith(SHARED))


def folds_in(wildcards):
    return len(fold_names(wildcards.batch))


def cluster_files(wildcards):
    fit = fit_of(wildcards)
    return [f"{fit.features_folder}/clusters-{count}-{wildcards.batch}.json" for count in fit.cluster_counts]


def metric_files(wildcards):
    fit = fit_of(wildcards)
    return [f"{fit.folder}/metrics-{wildcards.batch}.pickle"] if "train" in fit.rules else []


def search_files(wildcards):
    fit = fit_of(wildcards)
    return [f"{fit.folder}/search-{batch}.json" for batch in fit.search_batches([wildcards.batch])]


def swept_search_files(wildcards):
    """A sweep of the whole grid needs no choice."""
    is_needed = any(sweep["setting"] != WHOLE_GRID for sweep in STUDIES.sweeps[wildcards.sweeps])
    return search_files(wildcards) if is_needed else []


def subset_files(wildcards):
    subsets = subset_batches(wildcards.batch, STUDIES.sweeps[wildcards.sweeps])
    return [f"{fit_of(wildcards).features_folder}/folds-{batch}.npz" for batch in subsets]


def modules_of(*import_paths):
    return [path.rpartition(".")[0] for path in import_paths if path]


def metric_modules(metrics):
    return modules_of(*(name for name in metrics if "." in name))


def reading_digest(step):
    return lambda wildcards: code_digest(step, *modules_of(data_of(wildcards).source.get("generator")))


def fit_digest(step):
    return lambda wildcards: code_digest(step, *modules_of(*fit_of(wildcards).import_paths))


def search_digest(wildcards):
    fit = fit_of(wildcards)
    return code_digest("lsmm.study.steps.searching", *modules_of(*fit.import_paths), *metric_modules([fit.select_by]))


def sweep_needs(wildcards):
    n_values = sum(len(sweep["values"]) for sweep in STUDIES.sweeps[wildcards.sweeps])
    return fit_needs(fit_of(wildcards), folds_in(wildcards) * n_values)


def fit_resources(fits_per_fold):
    return growing(lambda wildcards: fit_needs(fit_of(wildcards), folds_in(wildcards) * fits_per_fold(fit_of(wildcards))))
