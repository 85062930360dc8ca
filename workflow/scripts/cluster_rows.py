from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.steps.clustering import cluster_folds
    from lsmm.study.steps.store import read_folds, write_json

    folds = read_folds(snakemake.input.folds)
    clusterings = cluster_folds(folds, int(snakemake.wildcards.clusters), snakemake.params.seed, snakemake.params.name)
    write_json(snakemake.output.clusters, list(clusterings))
