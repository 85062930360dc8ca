from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.papers.hubness import synthetic
    from lsmm.papers.hubness.settings import write_frame

    write_frame(synthetic.draws(), snakemake.output.draws)
    write_frame(synthetic.sparse_draws(), snakemake.output.sparse)
    write_frame(synthetic.samples(), snakemake.output.samples)
