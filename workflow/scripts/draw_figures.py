from pathlib import Path

from lsmm.reporting.figures import write_figures
from lsmm.reporting.study import read_study
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_figures(read_study(Path(snakemake.input.provenance).parent), snakemake.output.folder)
