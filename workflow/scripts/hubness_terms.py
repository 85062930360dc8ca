from lsmm.experiments.hubness.common_terms import top_neighbors
from lsmm.experiments.hubness.settings import write_frame
from lsmm.study.steps.jobs import job

with job(snakemake):
    write_frame(top_neighbors(snakemake.wildcards.corpus, snakemake.input), snakemake.output[0])
