from lsmm.papers.hubness.common_terms import top_neighbors
from lsmm.papers.hubness.settings import write_frame
from lsmm.study.steps.jobs import job

with job(snakemake):
    found = top_neighbors(snakemake.input[0])
    write_frame(found.terms, snakemake.output.terms)
    write_frame(found.examples, snakemake.output.examples)
