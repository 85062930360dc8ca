from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.steps.splitting import split_dataset
    from lsmm.study.steps.store import write_json

    params = snakemake.params
    write_json(snakemake.output.split, split_dataset(params.source, params.split, [*snakemake.input, *params.contents]))
