from lsmm.study.planning.studies import COMPARISON

STORED_FILES = [*(f"{table}.csv" for table in TABLES), "provenance.json"]
REBUILT_FOLDER = f"{RESULTS}/{REBUILT}"
STORED_HUBNESS = REFERENCE / "hubness"


rule reference:
    """Every table and figure from the stored reference results, with no data and no fit."""
    localrule: True
    input:
        f"{REBUILT_FOLDER}/report.html",
        f"{REBUILT_FOLDER}/hubness/report.html",
        f"{REBUILT_FOLDER}/results.md",


rule compare:
    """Every finished study under results/ against the reference, in standard errors. It runs none."""
    localrule: True
    input:
        counts=f"{RESULTS}/{COMPARISON}/tables/counts.md",
    log:
        f"{RESULTS}/{COMPARISON}/logs/print.log",
    conda:
        ENVIRONMENT
    shell:
        "cat {input.counts:q}"


rule reference_tables:
    """A copy, so that the report's rules treat it as any study and write nothing beside the original."""
    localrule: True
    input:
        [str(REFERENCE / file) for file in STORED_FILES],
    output:
        [f"{REBUILT_FOLDER}/{file}" for file in STORED_FILES],
    log:
        f"{REBUILT_FOLDER}/logs/copy.log",
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/copy_reference.py"


rule reference_page:
    """The manual's page of results, and its picture."""
    localrule: True
    input:
        **{name: path.format(study=REBUILT) for name, path in STUDY_FILES.items()},
        jobs=f"{REBUILT_FOLDER}/jobs.csv",
        provenance=f"{REBUILT_FOLDER}/provenance.json",
    output:
        page=f"{REBUILT_FOLDER}/results.md",
        headline=directory(f"{REBUILT_FOLDER}/headline"),
    log:
        f"{REBUILT_FOLDER}/logs/page.log",
    params:
        code=code_digest(
            "lsmm.experiments.reference.results_page", "lsmm.experiments.reference.headline", PUBLISHED_CELLS, ROOT / "workflow/report/results.md"
        ),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_results_page.py"


use rule hubness_slides_report as reference_hubness with:
    input:
        draws=str(STORED_HUBNESS / "measured/synthetic-draws.csv"),
        samples=str(STORED_HUBNESS / "measured/synthetic-samples.csv"),
        corpora=[str(file) for file in sorted(STORED_HUBNESS.glob("measured/documents-*.csv"))],
        terms=str(STORED_HUBNESS / "measured/terms-mini_newsgroups.csv"),
        published=SLIDES_INPUTS["published"],
        plain=[str(STORED_HUBNESS / f"plain/{table}.csv") for table in ("scores", "fits")],
        centered=[str(STORED_HUBNESS / f"centered/{table}.csv") for table in ("scores", "fits")],
    output:
        page=f"{REBUILT_FOLDER}/hubness/report.html",
        tables=directory(f"{REBUILT_FOLDER}/hubness/tables"),
        figures=directory(f"{REBUILT_FOLDER}/hubness/figures"),
    log:
        f"{REBUILT_FOLDER}/logs/hubness.log",


rule reference_comparison:
    localrule: True
    input:
        str(REFERENCE / "scores.csv"),
    output:
        folder=directory(f"{RESULTS}/{COMPARISON}/tables"),
        counts=f"{RESULTS}/{COMPARISON}/tables/counts.md",
    log:
        f"{RESULTS}/{COMPARISON}/logs/comparison.log",
    params:
        studies=finished_studies,
        code=code_digest("lsmm.experiments.reference.comparison"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/compare_with_reference.py"
