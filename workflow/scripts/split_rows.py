from lsmm.study.steps.jobs import job
from lsmm.study.steps.splitting import split_dataset
from lsmm.study.steps.store import write_json

with job(snakemake):
    split = split_dataset(snakemake.params.source, snakemake.params.split, list(snakemake.input))
    write_json(snakemake.output.split, split)
