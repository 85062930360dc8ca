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


rule embed:
    """A data set's texts and its labels' names, once for all its splits, folds and methods."""
    wildcard_constraints:
        embedded=r"[\w-]+",
    input:
        files=data_files,
        revision=lambda wildcards: encoder_downloads([data_of(wildcards)]),
    output:
        embeddings=f"{SHARED}/embeddings/{{embedded}}/embeddings.npz",
        revision=f"{SHARED}/embeddings/{{embedded}}/revision.json",
    log:
        f"{SHARED}/embeddings/{{embedded}}/logs/embed.log",
    params:
        source=lambda wildcards: data_of(wildcards).source,
        folder=lambda wildcards: data_of(wildcards).embedding.model_folder,
        contents=data_checksums,
        model=encoder_checksums,
        code=code_digest("lsmm.preparation.encoders", "lsmm.study.steps.splitting"),
    conda:
        own_installation
    resources:
        **growing(lambda wildcards: embedding_needs(data_of(wildcards).inputs)),
    script:
        "../scripts/embed_texts.py"


rule pca:
    """Each fold's features: imputed, reduced and centred as the study asks, by its training rows."""
    input:
        files=data_files,
        split=f"{DATA}/split.json",
        embeddings=embedding_files,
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
