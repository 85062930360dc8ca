from lsmm._support.files import REFERENCE, ROOT

# Digested and not declared as inputs, since an install gives them new dates.
PUBLISHED_CELLS = ROOT / "data" / "published.csv"
PUBLISHED_PRECISION = ROOT / "data" / "many_labels_published.csv"
PAGE_TEMPLATE = ROOT / "workflow" / "report" / "page.html"
STORED_RUN = (REFERENCE / "provenance.json", REFERENCE / "scores.csv")


include: "report_marks.smk"


rule report:
    """The tests, each table and figure that the study supports, and one self-contained page that holds them."""
    localrule: True
    input:
        **{name: f"{RESULTS}/{{study}}/{name}.csv" for name in TABLES},
        provenance=f"{RESULTS}/{{study}}/provenance.json",
    output:
        tests=f"{RESULTS}/{{study}}/statistics/paired_tests.csv",
        friedman=f"{RESULTS}/{{study}}/statistics/friedman.csv",
        tables=in_report(f"{RESULTS}/{{study}}/tables", "{name}.html", "Study {study}", "Tables"),
        reproduction=f"{RESULTS}/{{study}}/tables/reproduction.md",
        figures=in_report(f"{RESULTS}/{{study}}/figures", "{name}.png", "Study {study}", "Figures"),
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
        code=code_digest("lsmm.papers.report", PUBLISHED_CELLS, PUBLISHED_PRECISION, PAGE_TEMPLATE, *STORED_RUN),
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
        provenance=rules.report.input.provenance,
        tables=rules.report.output.tables,
        figures=rules.report.output.figures,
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
