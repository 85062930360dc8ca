from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.study.steps.measuring import measure
    from lsmm.study.steps.store import write_json

    write_json(snakemake.output.measured, measure(snakemake.params.measure))
