from lsmm.study.planning.digest import code_digest
from lsmm.study.planning.plan import HOLDOUT
from lsmm.study.planning.resources import feature_needs, fit_needs, growing, reading_needs


def data_of(wildcards):
    return STUDIES.data[wildcards.data]


def features_of(wildcards):
    """A fit that uses these features."""
    return STUDIES.features[FEATURES.format(**wildcards)]


def fit_of(wildcards):
    return STUDIES.fits[FIT.format(**wildcards)]


def batch_of(wildcards):
    return wildcards.get("batch", HOLDOUT)


def folds_in(wildcards):
    first, _, last = batch_of(wildcards).partition("-")
    return int(last) - int(first) + 1 if last else 1


def cluster_files(wildcards):
    fit = fit_of(wildcards)
    return [f"{fit.features_folder}/clusters-{fit.n_clusters}-{batch_of(wildcards)}.npz"] if fit.n_clusters else []


def search_files(wildcards):
    fit = fit_of(wildcards)
    return [f"{fit.folder}/search.json"] if len(fit.points) > 1 else []


def model_files(wildcards):
    fit = fit_of(wildcards)
    return [f"{fit.folder}/models-{wildcards.batch}.pickle"] if fit.entry.estimator else []


def modules_of(*import_paths):
    return [path.rpartition(".")[0] for path in import_paths if path]


def reading_digest(step):
    return lambda wildcards: code_digest(step, *modules_of(data_of(wildcards).source.get("generator")))


def fit_digest(step):
    return lambda wildcards: code_digest(step, *modules_of(fit_of(wildcards).entry.estimator, fit_of(wildcards).entry.path))


def fit_resources(fits_per_fold):
    return growing(lambda wildcards: fit_needs(fit_of(wildcards), folds_in(wildcards) * fits_per_fold(fit_of(wildcards))))
