from lsmm.hubness.experiments import synthetic
from lsmm.hubness.experiments.settings import write_frame
from lsmm.study.jobs import job

with job(snakemake):
    write_frame(synthetic.draws(), snakemake.output.draws)
    write_frame(synthetic.samples(), snakemake.output.samples)
