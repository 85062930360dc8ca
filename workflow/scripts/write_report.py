import json
from pathlib import Path

from lsmm.reporting.study import read_study
from lsmm.reporting.study_page import write_report
from lsmm.study.steps.jobs import job

with job(snakemake):
    provenance = json.loads(Path(snakemake.input.provenance).read_text(encoding="utf-8"))
    write_report(read_study(snakemake.input), provenance, snakemake.input.figures, snakemake.output.page)
