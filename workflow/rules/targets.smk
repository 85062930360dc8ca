from lsmm.study.planning.studies import RESEEDED, SEEDS

# The halves of the hubness study have a joint report, and so no target of their own.
SHIPPED_TARGETS = [name for name in STUDIES.shipped if not name.startswith("hubness-")]


for target in SHIPPED_TARGETS:

    rule:
        name:
            target
        localrule: True
        input:
            f"{study_folder(target)}/report.html",


rule:
    name:
        SEEDS
    localrule: True
    input:
        reports=[f"{study_folder(target)}/report.html" for target in ("paper", *RESEEDED)],
    output:
        multiext(f"{RESULTS}/{SEEDS}{subset_suffix}/claims", ".md", ".csv", ".tex"),
    log:
        f"{RESULTS}/{SEEDS}{subset_suffix}/logs/claims.log",
    params:
        code=code_digest("lsmm.papers.seeds"),
    conda:
        ENVIRONMENT
    resources:
        **light_job,
    script:
        "../scripts/write_seed_table.py"


rule download:
    """Every file and encoder that the config's study and the paper's need."""
    localrule: True
    input:
        downloads_of(OWN, "paper"),
        encoder_downloads(STUDIES.target().data),


rule splits:
    localrule: True
    input:
        own_files("split"),


rule searches:
    localrule: True
    input:
        own_files("search"),


rule scores:
    localrule: True
    input:
        f"{study_folder()}/scores.csv",
