import json

from lsmm._support.files import write_text
from lsmm.study.predictions import write_predictions
from lsmm.study.results import write_table
from lsmm.study.steps.collecting import all_predictions, collect, provenance
from lsmm.study.steps.jobs import job

with job(snakemake):
    for name, table in collect(snakemake.params.manifest).items():
        write_table(table, snakemake.output[name])
    write_predictions(snakemake.output.predictions, all_predictions(snakemake.params.manifest))
    record = provenance(snakemake.params.manifest, snakemake.output.folds)
    write_text(snakemake.output.provenance, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
