from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm.papers.hubness.documents import classify_documents
    from lsmm.papers.hubness.settings import write_frame

    write_frame(classify_documents(snakemake.wildcards.corpus, snakemake.input), snakemake.output[0])
