from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.records import Width
    from lsmm.study.steps.preparing import prepare_folds
    from lsmm.study.steps.store import read_json, write_folds, write_json

    params, batch, split = snakemake.params, snakemake.wildcards.batch, read_json(snakemake.input.split)
    widths: list[Width] = []
    folds = prepare_folds(params.source, split, params.preparation, batch, widths, *snakemake.input.embeddings)
    write_folds(snakemake.output.folds, folds)
    write_json(snakemake.output.widths, widths)
