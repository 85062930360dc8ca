from lsmm.study.steps.jobs import job

with job(snakemake):
    from pathlib import Path

    from lsmm.study.steps.collecting import write_study

    write_study(snakemake.params.manifest, Path(snakemake.output.provenance).parent)
