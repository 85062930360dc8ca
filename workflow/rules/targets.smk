# The halves of the hubness study have a joint report, and so no target of their own.
SHIPPED_TARGETS = [name for name in STUDIES.shipped if not name.startswith("hubness-")]


for target in SHIPPED_TARGETS:

    rule:
        name:
            target
        localrule: True
        input:
            f"{study_folder(target)}/report.html",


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
