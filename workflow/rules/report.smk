from lsmm._support.files import ROOT

# Every study has these. The tables of later formats are read from beside provenance.json, which is written with them.
STORED_STUDY = {
    **{name: f"{RESULTS}/{{study}}/{name}.csv" for name in TABLES},
    "provenance": f"{RESULTS}/{{study}}/provenance.json",
}
# What the tables, the figures and the page all read.
STUDY_FILES = {
    **STORED_STUDY,
    "tests": f"{RESULTS}/{{study}}/statistics/paired_tests.csv",
    "friedman": f"{RESULTS}/{{study}}/statistics/friedman.csv",
}
# Digested and not declared as inputs, since an install gives them new dates.
PUBLISHED_CELLS = ROOT / "data" / "published.csv"
PUBLISHED_PRECISION = ROOT / "data" / "many_labels_published.csv"
PAGE_TEMPLATE = ROOT / "workflow" / "report" / "page.html"


include: "report_marks.smk"


rule statistics:
    """Paired tests within each data set and Friedman's test across them, among the methods that are shown."""
    localrule: True
    input:
        **STORED_STUDY,
    output:
        tests=STUDY_FILES["tests"],
        friedman=STUDY_FILES["friedman"],
    log:
        f"{RESULTS}/{{study}}/logs/statistics.log",
    params:
        code=code_digest("lsmm.reporting.study"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/compute_statistics.py"


rule tables:
    """Every table that the study supports, as CSV, Markdown, LaTeX and HTML."""
    localrule: True
    input:
        **STUDY_FILES,
    output:
        folder=in_report(f"{RESULTS}/{{study}}/tables", "{name}.html", "Study {study}", "Tables"),
        reproduction=f"{RESULTS}/{{study}}/tables/reproduction.md",
    log:
        f"{RESULTS}/{{study}}/logs/tables.log",
    params:
        code=code_digest("lsmm.reporting.study_tables", PUBLISHED_CELLS, PUBLISHED_PRECISION, PAGE_TEMPLATE),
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
        folder=in_report(f"{RESULTS}/{{study}}/figures", "{name}.png", "Study {study}", "Figures"),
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
    output:
        page=report(
            f"{RESULTS}/{{study}}/report.html",
            caption="../report/page.rst",
            category="Study {study}",
            subcategory="All on one page",
            labels={"name": "report"},
        ),
    log:
        f"{RESULTS}/{{study}}/logs/report.log",
    params:
        code=code_digest("lsmm.reporting.study_page", PUBLISHED_CELLS, PUBLISHED_PRECISION, PAGE_TEMPLATE),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_report.py"


rule supplement_archive:
    """The config, folds, scores, tables, figures, provenance and the user's own modules, with no absolute path."""
    localrule: True
    input:
        **STUDY_FILES,
        tables=rules.tables.output.folder,
        figures=rules.figures.output.folder,
        page=rules.report.output.page,
    output:
        archive=f"{RESULTS}/{{study}}/supplement.zip",
    log:
        f"{RESULTS}/{{study}}/logs/supplement.log",
    params:
        code=code_digest("lsmm.reporting.supplement"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_supplement.py"


rule supplement:
    """One archive of the study in config.yaml, to hand in with a paper."""
    localrule: True
    input:
        lambda wildcards: f"{study_folder()}/supplement.zip",
