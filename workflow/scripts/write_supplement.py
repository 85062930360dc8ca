from lsmm.study.steps.jobs import job

with job(snakemake):
    from pathlib import Path

    from lsmm.reporting.supplement import write_supplement

    write_supplement(Path(snakemake.input.provenance).parent, snakemake.output.archive)
