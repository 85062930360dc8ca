from lsmm.study.steps.jobs import job

with job(snakemake):
    from shutil import copyfile

    from lsmm._support.files import atomic_path

    for source, target in zip(snakemake.input, snakemake.output, strict=True):
        with atomic_path(target) as scratch:
            copyfile(source, scratch)
