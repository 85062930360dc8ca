from lsmm.study.steps.clustering import cluster_folds
from lsmm.study.steps.jobs import job
from lsmm.study.steps.store import read_folds, write_arrays

with job(snakemake):
    folds, n_clusters = read_folds(snakemake.input.folds), int(snakemake.wildcards.clusters)
    clusters = cluster_folds(folds, n_clusters, snakemake.params.seed, snakemake.params.dataset)
    write_arrays(snakemake.output.clusters, clusters)
