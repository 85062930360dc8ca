rule search:
    """Every grid point, trained on all but the hold-out and scored on it."""
    input:
        folds=f"{FEATURES}/folds-{HOLDOUT}.npz",
        clusters=cluster_files,
    output:
        search=f"{FIT}/search.json",
    log:
        f"{FIT}/logs/search.log",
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
    """BR-KNN and ML-KNN under the fitted metric, or the fitted classifier, on the six metrics."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        models=model_files,
    output:
        scores=f"{FIT}/scores-{{batch}}.json",
    log:
        f"{FIT}/logs/evaluate-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=fit_digest("lsmm.study.steps.scoring"),
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: 1),
    script:
        "../scripts/score_folds.py"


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
        "../scripts/sweep_grid.py"
