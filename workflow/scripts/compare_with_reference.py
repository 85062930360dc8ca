from lsmm._support.files import REFERENCE
from lsmm.papers.reference.comparison import cell_table, compare_with_reference, count_table
from lsmm.study.steps.jobs import job

with job(snakemake):
    cells = compare_with_reference(list(snakemake.params.studies), REFERENCE)
    for table in (cell_table(cells), count_table(cells)):
        table.write(snakemake.output.folder)
