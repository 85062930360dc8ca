from lsmm.study.outcome import outcome


def closing_words():
    return outcome([file for job in workflow.dag.jobs for file in job.output])


def add_closing_words(record):
    """Snakemake runs no handler when there is nothing to do, so the words go into its message."""
    if str(record.msg).startswith("Nothing to be done") and workflow.is_main_process:
        record.msg = f"{record.msg}\n{closing_words()}".rstrip()
    return True


if not AS_MODULE:
    logger.addFilter(add_closing_words)


onsuccess:
    logger.info(closing_words(), extra={"closing_words": True})
