from lsmm.study.steps.jobs import job
from lsmm.study.steps.measuring import measure
from lsmm.study.steps.store import write_json

with job(snakemake):
    write_json(snakemake.output.measured, measure(snakemake.params.measure))
