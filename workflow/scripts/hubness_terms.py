from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.papers.hubness.settings import write_frame
    from lsmm.papers.hubness.terms import top_neighbors

    found = top_neighbors(snakemake.input[0])
    write_frame(found.terms, snakemake.output.terms)
    write_frame(found.examples, snakemake.output.examples)
