import json

from lsmm.files import write_text
from lsmm.study.collecting import collect
from lsmm.study.jobs import job
from lsmm.study.provenance import provenance
from lsmm.study.results import write_table

with job(snakemake):
    for name, table in collect(snakemake.params.manifest).items():
        write_table(table, snakemake.output[name])
    record = provenance(snakemake.params.manifest, snakemake.output.folds)
    write_text(snakemake.output.provenance, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
