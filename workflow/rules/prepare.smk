rule split:
    """The hold-out and the folds."""
    input:
        files=data_files,
    output:
        split=f"{DATA}/split.json",
    log:
        f"{DATA}/logs/split.log",
    params:
        source=lambda wildcards: data_of(wildcards).source,
        split=lambda wildcards: data_of(wildcards).split,
        contents=data_checksums,
        code=reading_digest("lsmm.study.steps.splitting"),
    conda:
        ENVIRONMENT
    resources:
        **growing(lambda wildcards: reading_needs(data_of(wildcards).inputs)),
    script:
        "../scripts/split_rows.py"


rule pca:
    """Each fold's features: imputed, reduced and centred as the study asks, by its training rows."""
    input:
        files=data_files,
        split=f"{DATA}/split.json",
    output:
        folds=f"{FEATURES}/folds-{{batch}}.npz",
        widths=f"{FEATURES}/widths-{{batch}}.json",
    log:
        f"{FEATURES}/logs/pca-{{batch}}.log",
    params:
        source=lambda wildcards: data_of(wildcards).source,
        contents=data_checksums,
        preparation=lambda wildcards: features_of(wildcards).preparation,
        code=reading_digest("lsmm.study.steps.preparing"),
    conda:
        ENVIRONMENT
    resources:
        **growing(lambda wildcards: feature_needs(features_of(wildcards), folds_in(wildcards))),
    script:
        "../scripts/prepare_features.py"
