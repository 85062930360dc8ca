for target in ("paper", "paper-quick", "paper-fixed"):

    rule:
        name:
            target
        localrule: True
        input:
            f"{study_folder(target)}/report.html",


rule download:
    """Every file that the config's study and the paper's need."""
    localrule: True
    input:
        downloads_of(OWN, "paper"),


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
