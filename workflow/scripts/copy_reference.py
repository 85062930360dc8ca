from shutil import copyfile

from lsmm.files import atomic_path
from lsmm.study.jobs import job

with job(snakemake):
    for source, target in zip(snakemake.input, snakemake.output, strict=True):
        with atomic_path(target) as scratch:
            copyfile(source, scratch)
