from lsmm.hubness.experiments.documents import classify_documents
from lsmm.hubness.experiments.settings import write_frame
from lsmm.study.jobs import job

with job(snakemake):
    write_frame(classify_documents(snakemake.wildcards.corpus, snakemake.input), snakemake.output[0])
