from lsmm._support.files import REFERENCE, ROOT

# Digested and not declared as inputs, since an install gives them new dates.
PUBLISHED_CELLS = ROOT / "data" / "published.csv"
PUBLISHED_PRECISION = ROOT / "data" / "many_labels_published.csv"
PAGE_TEMPLATE = ROOT / "workflow" / "report" / "page.html"
STORED_MEASUREMENTS = ("scores", "seed_claims", "departures", "upper_bound", "complexity")
STORED_RUN = [REFERENCE / "provenance.json", *(REFERENCE / f"{name}.csv" for name in STORED_MEASUREMENTS)]
STUDY = f"{RESULTS}/{{study}}"
STUDY_FILES = {**{name: f"{STUDY}/{name}.csv" for name in TABLES}, "provenance": f"{STUDY}/provenance.json"}
REPORT_CODE = code_digest("lsmm.papers.report", PUBLISHED_CELLS, PUBLISHED_PRECISION, PAGE_TEMPLATE, *STORED_RUN)


include: "report_marks.smk"


rule statistics:
    """Paired tests within each data set and Friedman's test across them, among the methods that are shown."""
    localrule: True
    input:
        **STUDY_FILES,
    output:
        tests=f"{STUDY}/statistics/paired_tests.csv",
        friedman=f"{STUDY}/statistics/friedman.csv",
    log:
        f"{STUDY}/logs/statistics.log",
    params:
        code=code_digest("lsmm.papers.which_study", "lsmm.reporting.statistics"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/compute_statistics.py"


# Which tables and figures a study supports shows only in its results, so these two rules cannot declare them all.
# Nor do they declare their whole folder, since no file in it could then be asked for.
rule tables:
    """Every table that the study supports, as CSV, Markdown, LaTeX and HTML."""
    localrule: True
    input:
        **STUDY_FILES,
        **rules.statistics.output,
    output:
        tables=in_report(f"{STUDY}/tables/captions", "../{name}.html", "Study {study}", "Tables"),
        cells=f"{STUDY}/tables/cells.json",
        latex=f"{STUDY}/tables/all.tex",
        summary=f"{STUDY}/tables/summary.txt",
        reproduction=f"{STUDY}/tables/reproduction.md",
    log:
        f"{STUDY}/logs/tables.log",
    params:
        code=REPORT_CODE,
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
        **rules.statistics.output,
    output:
        figures=in_report(f"{STUDY}/figures/captions", "../{name}.png", "Study {study}", "Figures"),
        captions=f"{STUDY}/figures/captions.json",
    log:
        f"{STUDY}/logs/figures.log",
    params:
        code=REPORT_CODE,
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/draw_figures.py"


rule table_or_figure:
    """One file of `tables` or `figures`, for a user or a parent workflow that asks for it by name."""
    localrule: True
    wildcard_constraints:
        kind="tables|figures",
        name=r"(?!all\.tex|reproduction\.md)\w+\.(?:csv|md|tex|html|pdf|png)",
    input:
        f"{STUDY}/{{kind}}/captions",
    output:
        file=update(f"{STUDY}/{{kind}}/{{name}}"),
    log:
        f"{STUDY}/logs/{{kind}}-{{name}}.log",
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_table_or_figure.py"


rule report:
    """The tables, the figures and the provenance on one self-contained page. The paper's has a second, details.html."""
    localrule: True
    input:
        **STUDY_FILES,
        **rules.statistics.output,
        cells=rules.tables.output.cells,
        figures=rules.figures.output.figures,
    output:
        page=report(
            f"{STUDY}/report.html",
            caption="../report/page.rst",
            category="Study {study}",
            subcategory="All on one page",
            labels={"name": "report"},
        ),
    log:
        f"{STUDY}/logs/report.log",
    params:
        code=REPORT_CODE,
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
        provenance=STUDY_FILES["provenance"],
        page=rules.report.output.page,
    output:
        archive=f"{STUDY}/supplement.zip",
    log:
        f"{STUDY}/logs/supplement.log",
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
