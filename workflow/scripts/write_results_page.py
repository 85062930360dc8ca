from lsmm.study.steps.jobs import job

with job(snakemake):
    from lsmm._support.files import REFERENCE, write_text
    from lsmm.papers.results_page import hubness_page, results_page, write_headline
    from lsmm.reporting.study import read_study

    write_text(snakemake.output.page, results_page(REFERENCE))
    write_text(snakemake.output.hubness, hubness_page(snakemake.input.hubness))
    write_headline(read_study(REFERENCE), snakemake.output.headline)
