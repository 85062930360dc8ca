from pathlib import Path

from lsmm.reporting.supplement import write_supplement
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_supplement(Path(snakemake.input.provenance).parent, snakemake.output.archive)
