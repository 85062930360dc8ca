from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.datasets.catalog import sources
    from lsmm.datasets.download import fetch

    url = sources()[snakemake.wildcards.file]["url"]
    fetch(url, snakemake.output.file, snakemake.params.sha256, snakemake.config["mirror"])
