rule measure:
    """Every metric of one data set, from the kept predictions."""
    wildcard_constraints:
        measure=r"\w+",
    input:
        lambda wildcards: [file["path"] for file in measure_of(wildcards)["files"] if file["path"].startswith(SHARED)],
    output:
        measured=METRICS_FILE,
    log:
        f"{DATA}/logs/measured-{{measure}}.log",
    params:
        measure=measure_of,
        contents=stored_prediction_checksums,
        code=lambda wildcards: code_digest("lsmm.study.steps.measuring", *metric_modules(measure_of(wildcards)["metrics"])),
    conda:
        ENVIRONMENT
    resources:
        **growing(lambda wildcards: measure_needs(data_of(wildcards), measure_of(wildcards))),
    script:
        "../scripts/measure_predictions.py"


rule collect:
    """A study's long tables, predictions and provenance. All that follows reads these alone."""
    localrule: True
    wildcard_constraints:
        study="|".join(map(re.escape, STUDIES.names)),
    input:
        lambda wildcards: manifest_files(study_manifest(wildcards.study)),
    output:
        **{table: f"{RESULTS}/{{study}}/{table}.csv" for table in TABLES},
        predictions=f"{RESULTS}/{{study}}/{PREDICTIONS}",
        provenance=f"{RESULTS}/{{study}}/provenance.json",
    log:
        f"{RESULTS}/{{study}}/logs/collect.log",
    params:
        manifest=lambda wildcards: study_manifest(wildcards.study),
        code=code_digest("lsmm.study.steps.collecting"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/collect_results.py"
