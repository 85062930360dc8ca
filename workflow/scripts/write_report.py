from pathlib import Path

from lsmm.reporting.study import read_study
from lsmm.reporting.study_page import write_report
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_report(read_study(Path(snakemake.input.provenance).parent), snakemake.input.figures, snakemake.output.page)
