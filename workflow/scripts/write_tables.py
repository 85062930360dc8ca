from pathlib import Path

from lsmm.reporting.study import read_study
from lsmm.reporting.study_tables import write_tables
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_tables(read_study(Path(snakemake.input.provenance).parent), snakemake.output.folder)
