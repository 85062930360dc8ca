from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.preparation.encoders import fetch_encoder
    from lsmm.study.steps.store import write_json

    write_json(snakemake.output.revision, fetch_encoder(snakemake.params.name, snakemake.output.folder))
