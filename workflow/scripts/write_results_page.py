from lsmm.files import write_text
from lsmm.reference.headline import write_headline
from lsmm.reference.results_page import results_page
from lsmm.reporting.study import read_study
from lsmm.study.jobs import job
from lsmm.study.results import read_table
from lsmm.study.store import read_json

with job(snakemake):
    study, jobs = read_study(snakemake.input), read_table(snakemake.input.jobs)
    write_text(snakemake.output.page, results_page(study, jobs, read_json(snakemake.input.provenance)))
    write_headline(study, snakemake.output.headline)
