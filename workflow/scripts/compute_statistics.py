from lsmm.evaluation.ranks import friedman_tests
from lsmm.evaluation.statistics import pairwise_tests, summarize
from lsmm.study.results import read_table, write_table
from lsmm.study.steps.jobs import job

with job(snakemake):
    scores = read_table(snakemake.input.scores)
    write_table(pairwise_tests(scores), snakemake.output.tests)
    write_table(friedman_tests(summarize(scores)), snakemake.output.friedman)
