from lsmm.hubness.experiments.common_terms import top_neighbors
from lsmm.hubness.experiments.settings import write_frame
from lsmm.study.jobs import job

with job(snakemake):
    write_frame(top_neighbors(snakemake.wildcards.corpus, snakemake.input), snakemake.output[0])
