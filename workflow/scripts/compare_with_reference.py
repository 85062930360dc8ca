from lsmm.study.steps.jobs import job

with job(snakemake):
    import sys
    from pathlib import Path

    from lsmm.errors import InputError
    from lsmm.papers.comparison import compare_studies, finished_studies

    tables = Path(snakemake.params.tables)
    verdicts, differing = compare_studies(finished_studies(Path(snakemake.params.results)), tables)
    print(verdicts, file=sys.__stdout__, flush=True)
    if differing:
        raise InputError(f"Different from the stored reference: {', '.join(differing)}. See {tables / 'cells.md'}.")
