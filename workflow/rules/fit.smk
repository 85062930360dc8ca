rule search:
    """Every grid point, scored on the hold-out, or on that of each fold in a batch."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
    output:
        search=f"{FIT}/search-{{batch}}.json",
    log:
        f"{FIT}/logs/search-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=fit_digest,
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: len(fit.points)),
    script:
        "../scripts/search_grid.py"


rule train:
    """One entry on a batch of folds, at the chosen settings: each test row's scores and decisions."""
    input:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        search=search_files,
    output:
        predictions=f"{FIT}/predictions-{{batch}}.parquet",
        fits=f"{FIT}/fits-{{batch}}.json",
    log:
        f"{FIT}/logs/train-{{batch}}.log",
    params:
        task=lambda wildcards: fit_of(wildcards).task,
        code=fit_digest,
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **fit_resources(lambda fit: 2),
    script:
        "../scripts/train_folds.py"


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
        code=fit_digest,
    conda:
        ENVIRONMENT
    threads: SETTINGS["threads"]
    resources:
        **growing(sweep_needs),
    script:
        "../scripts/sweep_settings.py"
