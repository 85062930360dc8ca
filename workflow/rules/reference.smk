from lsmm.study.planning.studies import COMPARISON

STORED_FILES = [*(f"{table}.csv" for table in TABLES), "provenance.json"]
REBUILT_FOLDER = f"{RESULTS}/{REBUILT}"


rule reference:
    """Every table and figure from the stored reference results, with no data and no fit."""
    localrule: True
    input:
        f"{REBUILT_FOLDER}/report.html",
        f"{REBUILT_FOLDER}/hubness/report.html",
        f"{REBUILT_FOLDER}/results.md",


rule compare:
    """Every finished study under results/ against the reference, fold by fold. It runs none, and fails if one is different."""
    localrule: True
    log:
        f"{RESULTS}/{COMPARISON}/logs/comparison.log",
    params:
        # Not inputs, which would be brought up to date, and not outputs, which a failure would delete.
        results=RESULTS,
        tables=f"{RESULTS}/{COMPARISON}/tables",
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/compare_with_reference.py"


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


rule reference_pages:
    """The manual's pages of results, and the README's picture."""
    localrule: True
    input:
        [str(folder / file) for folder in (REFERENCE, REFERENCE / "authors-grid") for file in STORED_FILES],
        str(REFERENCE / "upper_bound.csv"),
        hubness=f"{REBUILT_FOLDER}/hubness/tables",
    output:
        page=f"{REBUILT_FOLDER}/results.md",
        hubness=f"{REBUILT_FOLDER}/hubness-results.md",
        headline=directory(f"{REBUILT_FOLDER}/headline"),
    log:
        f"{REBUILT_FOLDER}/logs/pages.log",
    params:
        code=code_digest("lsmm.papers.results_page", PUBLISHED_CELLS, *sorted(ROOT.glob("workflow/report/*.md"))),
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
