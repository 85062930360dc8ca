from lsmm._support.files import ROOT

CORPORA = list(dict.fromkeys(SETTINGS["corpora"]))
# Corpora chosen on the command line get a report of their own, over the same measurements.
corpora_suffix = "".join(f"-{name}" for name in CORPORA) if "corpora" in OVERRIDES else ""
MEASURED = f"{RESULTS}/hubness/measured"
HUBNESS = f"{RESULTS}/hubness{subset_suffix}{corpora_suffix}"
SLIDES = f"{RESULTS}/hubness{corpora_suffix}/slides"
SLIDES_INPUTS = {
    "draws": f"{MEASURED}/synthetic-draws.csv",
    "sparse": f"{MEASURED}/synthetic-sparse.csv",
    "samples": f"{MEASURED}/synthetic-samples.csv",
    "corpora": [f"{MEASURED}/documents-{name}.csv" for name in CORPORA],
    "terms": f"{MEASURED}/genia-terms.csv",
    "examples": f"{MEASURED}/genia-examples.csv",
    "published": str(ROOT / "data/hubness_published.csv"),
}
# What the target `reference` reads and builds.
stored_hubness = REFERENCE / "hubness"
STORED_HUBNESS_INPUTS = {
    "draws": str(stored_hubness / "measured/synthetic-draws.csv"),
    "sparse": str(stored_hubness / "measured/synthetic-sparse.csv"),
    "samples": str(stored_hubness / "measured/synthetic-samples.csv"),
    "corpora": [str(file) for file in sorted(stored_hubness.glob("measured/documents-*.csv"))],
    "terms": str(stored_hubness / "measured/genia-terms.csv"),
    "examples": str(stored_hubness / "measured/genia-examples.csv"),
    "published": SLIDES_INPUTS["published"],
    "plain": [str(stored_hubness / f"plain/{table}.csv") for table in ("scores", "fits")],
    "centered": [str(stored_hubness / f"centered/{table}.csv") for table in ("scores", "fits")],
}


wildcard_constraints:
    corpus=r"\w+",


rule hubness:
    """The slides' experiments, and centring on the multi-label data sets."""
    localrule: True
    input:
        f"{HUBNESS}/report.html",


rule hubness_slides:
    """The slides' experiments alone, without any multi-label fit."""
    localrule: True
    input:
        f"{SLIDES}/report.html",


rule hubness_synthetic:
    output:
        draws=SLIDES_INPUTS["draws"],
        sparse=SLIDES_INPUTS["sparse"],
        samples=SLIDES_INPUTS["samples"],
    log:
        f"{MEASURED}/logs/synthetic.log",
    params:
        code=code_digest("lsmm.papers.hubness.synthetic"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/hubness_synthetic.py"


rule hubness_documents:
    """Holds two documents x documents matrices, of 0.7 GB each for the largest corpus."""
    input:
        lambda wildcards: source_files(wildcards.corpus),
    output:
        f"{MEASURED}/documents-{{corpus}}.csv",
    log:
        f"{MEASURED}/logs/documents-{{corpus}}.log",
    params:
        code=code_digest("lsmm.papers.hubness.documents"),
    conda:
        ENVIRONMENT
    resources:
        **job_resources(4000, 30),
    script:
        "../scripts/hubness_documents.py"


rule hubness_terms:
    input:
        source_files("genia"),
    output:
        terms=SLIDES_INPUTS["terms"],
        examples=SLIDES_INPUTS["examples"],
    log:
        f"{MEASURED}/logs/terms.log",
    params:
        code=code_digest("lsmm.papers.hubness.terms"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/hubness_terms.py"


rule hubness_slides_report:
    localrule: True
    input:
        **SLIDES_INPUTS,
    output:
        page=f"{SLIDES}/report.html",
        tables=in_report(f"{SLIDES}/tables", "{name}.html", "Hubness slides", "Tables"),
        figures=in_report(f"{SLIDES}/figures", "{name}.png", "Hubness slides", "Figures"),
    log:
        f"{SLIDES}/logs/report.log",
    params:
        code=code_digest("lsmm.papers.hubness.report", PAGE_TEMPLATE),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/hubness_report.py"


use rule hubness_slides_report as hubness_report with:
    input:
        **SLIDES_INPUTS,
        plain=[f"{study_folder('hubness-plain')}/{table}.csv" for table in ("scores", "fits")],
        centered=[f"{study_folder('hubness-centered')}/{table}.csv" for table in ("scores", "fits")],
    output:
        page=f"{HUBNESS}/report.html",
        tables=in_report(f"{HUBNESS}/tables", "{name}.html", "Hubness", "Tables"),
        figures=in_report(f"{HUBNESS}/figures", "{name}.png", "Hubness", "Figures"),
    log:
        f"{HUBNESS}/logs/report.log",
