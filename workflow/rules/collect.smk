rule collect:
    """A study's long tables and its provenance. All that follows reads these alone."""
    localrule: True
    wildcard_constraints:
        study="|".join(map(re.escape, STUDIES.names)),
    input:
        lambda wildcards: manifest_files(study_manifest(wildcards.study)),
    output:
        **{table: f"{RESULTS}/{{study}}/{table}.csv" for table in TABLES},
        provenance=f"{RESULTS}/{{study}}/provenance.json",
    log:
        f"{RESULTS}/{{study}}/logs/collect.log",
    params:
        manifest=lambda wildcards: study_manifest(wildcards.study),
        code=code_digest("lsmm.study.steps.collecting", "lsmm.study.steps.provenance"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/collect_results.py"
