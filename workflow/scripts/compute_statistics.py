from pathlib import Path

from lsmm.reporting.study import write_statistics
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_statistics(Path(snakemake.input.provenance).parent)
