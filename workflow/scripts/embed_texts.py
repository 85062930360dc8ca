from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.steps.preparing import embed
    from lsmm.study.steps.store import read_json, write_arrays, write_json

    write_arrays(snakemake.output.embeddings, embed(snakemake.params.source, snakemake.params.folder).items())
    write_json(snakemake.output.revision, next(map(read_json, snakemake.input.revision), None))
