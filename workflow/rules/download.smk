# Scripts read the mirror from here rather than from `params`, so that moving it redoes nothing.
# It is a copy, since a module's config is its parent's own object.
config = {**config, "mirror": mirror_folder()}


rule fetch:
    """Local, because compute nodes often have no internet."""
    localrule: True
    output:
        file=f"{DOWNLOADS}/{{file}}",
    log:
        f"{SHARED}/logs/download-{{file}}.log",
    params:
        sha256=lambda wildcards: sources()[wildcards.file]["sha256"],
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/fetch_file.py"


rule fetch_encoder:
    localrule: True
    wildcard_constraints:
        encoder=r"[\w-]+",
    output:
        folder=directory(f"{DOWNLOADS}/encoders/{{encoder}}/model"),
        revision=f"{DOWNLOADS}/encoders/{{encoder}}/revision.json",
    log:
        f"{SHARED}/logs/download-{{encoder}}.log",
    params:
        name=lambda wildcards: STUDIES.encoders[f"{DOWNLOADS}/encoders/{wildcards.encoder}"],
    conda:
        own_installation
    resources:
        **light_job,
    script:
        "../scripts/fetch_encoder.py"
