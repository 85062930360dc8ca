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
        code=fit_digest("lsmm.study.steps.searching"),
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: len(fit.points)),
    script:
        "../scripts/search_grid.py"


rule train:
    """One entry on a batch of folds. `--notemp` keeps the models."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        clusters=cluster_files,
        search=search_files,
    output:
        models=temp(f"{FIT}/models-{{batch}}.pickle"),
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
    """The neighbour classifiers under the fitted metric, or the fitted classifier: each test row's scores and decisions."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        models=model_files,
    output:
        predictions=f"{FIT}/predictions-{{batch}}.parquet",
        fits=f"{FIT}/fits-{{batch}}.json",
    log:
        f"{FIT}/logs/evaluate-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=fit_digest("lsmm.study.steps.predicting"),
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: 1),
    script:
        "../scripts/predict_folds.py"


rule sensitivity:
    """Every grid point on a batch of folds. It feeds a figure, and no choice."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        clusters=cluster_files,
    output:
        scores=f"{FIT}/sensitivity-{{batch}}.json",
    log:
        f"{FIT}/logs/sensitivity-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=fit_digest("lsmm.study.steps.searching"),
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: len(fit.points)),
    script:
        "../scripts/score_grid.py"


rule sweep:
    """Settings moved one at a time on a batch of folds. It feeds figures, and no choice."""
    wildcard_constraints:
        sweeps=r"\w+",
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        search=search_files,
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
