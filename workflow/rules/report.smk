from lsmm._support.locations import ROOT

# What the tables, the figures and the page all read.
STUDY_FILES = {
    **{name: f"{RESULTS}/{{study}}/{name}.csv" for name in ("scores", "datasets", "methods", "search", "sensitivity", "fits")},
    "tests": f"{RESULTS}/{{study}}/statistics/paired_tests.csv",
    "friedman": f"{RESULTS}/{{study}}/statistics/friedman.csv",
}
# Digested and not declared as inputs, since an install gives them new dates.
PUBLISHED_CELLS = ROOT / "data" / "published.csv"
PAGE_TEMPLATE = ROOT / "workflow" / "report" / "page.html"


rule statistics:
    """Paired t-tests, plain and corrected, and Friedman's test."""
    localrule: True
    input:
        scores=STUDY_FILES["scores"],
    output:
        tests=STUDY_FILES["tests"],
        friedman=STUDY_FILES["friedman"],
    log:
        f"{RESULTS}/{{study}}/logs/statistics.log",
    params:
        code=code_digest("lsmm.evaluation.statistics", "lsmm.evaluation.ranks", "lsmm.study.results"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/compute_statistics.py"


rule tables:
    """Every table that the study supports, as CSV, Markdown and LaTeX."""
    localrule: True
    input:
        **STUDY_FILES,
    output:
        folder=directory(f"{RESULTS}/{{study}}/tables"),
        reproduction=f"{RESULTS}/{{study}}/tables/reproduction.md",
    log:
        f"{RESULTS}/{{study}}/logs/tables.log",
    params:
        code=code_digest("lsmm.reporting.study_tables", PUBLISHED_CELLS),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_tables.py"


rule figures:
    """Every figure that the study supports, as PDF and PNG."""
    localrule: True
    input:
        **STUDY_FILES,
    output:
        folder=directory(f"{RESULTS}/{{study}}/figures"),
    log:
        f"{RESULTS}/{{study}}/logs/figures.log",
    params:
        code=code_digest("lsmm.reporting.figures", PUBLISHED_CELLS),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/draw_figures.py"


rule report:
    """The tables, the figures and the provenance on one self-contained page."""
    localrule: True
    input:
        **STUDY_FILES,
        tables=rules.tables.output.folder,
        reproduction=rules.tables.output.reproduction,
        figures=rules.figures.output.folder,
        provenance=f"{RESULTS}/{{study}}/provenance.json",
    output:
        page=f"{RESULTS}/{{study}}/report.html",
    log:
        f"{RESULTS}/{{study}}/logs/report.log",
    params:
        code=code_digest("lsmm.reporting.study_page", PUBLISHED_CELLS, PAGE_TEMPLATE),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_report.py"
