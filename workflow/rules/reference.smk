from lsmm.study.planning.studies import COMPARISON
from lsmm.study.results import ADDED_TABLES

STORED_FILES = [f"{table}.csv" for table in (*TABLES, *ADDED_TABLES) if (REFERENCE / f"{table}.csv").exists()]
STORED_FILES.append("provenance.json")
REBUILT_FOLDER = f"{RESULTS}/{REBUILT}"


rule reference:
    """Every table and figure from the stored reference results, with no data and no fit."""
    localrule: True
    input:
        f"{REBUILT_FOLDER}/report.html",
        *REBUILT_HUBNESS,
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
        authors_grid=[str(REFERENCE / f"authors-grid/{table}.csv") for table in ("scores", "search")],
        upper_bound=str(REFERENCE / "upper_bound.csv"),
    output:
        page=f"{REBUILT_FOLDER}/results.md",
        headline=directory(f"{REBUILT_FOLDER}/headline"),
    log:
        f"{REBUILT_FOLDER}/logs/page.log",
    params:
        code=code_digest(
            "lsmm.papers.reference.results_page", "lsmm.papers.reference.headline", PUBLISHED_CELLS, ROOT / "workflow/report/results.md"
        ),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_results_page.py"


use rule hubness_slides_report as reference_hubness with:
    input:
        **STORED_HUBNESS_INPUTS,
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
        code=code_digest("lsmm.papers.reference.comparison"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/compare_with_reference.py"
