rule kmeans:
    """The clusters of each fold's training rows, which LSMM-CL and LSMM-CL-N share at every grid point."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
    output:
        clusters=f"{FEATURES}/clusters-{{clusters}}-{{batch}}.json",
    log:
        f"{FEATURES}/logs/kmeans-{{clusters}}-{{batch}}.log",
    params:
        name=lambda wildcards: data_of(wildcards).name,
        seed=lambda wildcards: data_of(wildcards).split["seed"],
        code=code_digest("lsmm.study.steps.clustering"),
    conda:
        ENVIRONMENT
    resources:
        **growing(lambda wildcards: kmeans_needs(features_of(wildcards), int(wildcards.clusters), folds_in(wildcards))),
    script:
        "../scripts/cluster_rows.py"


rule search:
    """Every grid point, scored on the hold-out, or on that of each fold in a batch."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        clusters=cluster_files,
    output:
        search=f"{FIT}/search-{{batch}}.json",
    log:
        f"{FIT}/logs/search-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=search_digest,
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: len(fit.points)),
    script:
        "../scripts/search_grid.py"


rule train:
    """One entry on each fold of a batch, at the chosen settings.

    A learner such as LSMM leaves its metrics for `evaluate`. A stand-alone classifier leaves its predictions instead.
    """
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        clusters=cluster_files,
        search=search_files,
    output:
        metrics=temp(f"{FIT}/metrics-{{batch}}.pickle"),
        predictions=f"{FIT}/train-{{batch}}.parquet",
        fits=f"{FIT}/train-{{batch}}.json",
    log:
        f"{FIT}/logs/train-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=fit_digest("lsmm.study.steps.training"),
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: 2),
    script:
        "../scripts/train_folds.py"


rule evaluate:
    """The neighbour classifiers on each fold of a batch, under the metrics that `train` wrote or the Euclidean one."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        metrics=metric_files,
    output:
        predictions=f"{FIT}/evaluate-{{batch}}.parquet",
        fits=f"{FIT}/evaluate-{{batch}}.json",
    log:
        f"{FIT}/logs/evaluate-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=fit_digest("lsmm.study.steps.training"),
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: 1),
    script:
        "../scripts/evaluate_folds.py"


rule sweep:
    """A batch of folds under other settings, or with fewer training rows. It feeds figures, and no choice."""
    wildcard_constraints:
        sweeps=r"\w+",
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        subsets=subset_files,
        search=swept_search_files,
    output:
        scores=f"{FIT}/sweeps-{{sweeps}}-{{batch}}.json",
    log:
        f"{FIT}/logs/sweeps-{{sweeps}}-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        sweeps=lambda wildcards: STUDIES.sweeps[wildcards.sweeps],
        code=fit_digest("lsmm.study.steps.sweeping"),
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **growing(sweep_needs),
    script:
        "../scripts/sweep_settings.py"
