from contextlib import ExitStack
from functools import cache

from lsmm.study.locks import claiming
from lsmm.study.outcome import name_obstacles, outcome, set_reports_aside, settle_outdated_reports
from lsmm.study.planning.forecast import forecast
from lsmm.study.slurm import cancel_by_name

CLAIMS = ExitStack()


def outputs_of(jobs):
    return [file for job in jobs for file in job.output]


def closing_words():
    files = outputs_of(workflow.dag.jobs)
    return "\n".join([*settle_outdated_reports(files), outcome(files)]).rstrip()


@cache
def forecast_of_run():
    jobs = [(job.rule.name, job.wildcards_dict) for job in workflow.dag.needrun_jobs() if job.output]
    return forecast(STUDIES, jobs, workflow.resource_settings.cores if workflow.local_exec else None)


def add_remarks(record):
    """Snakemake runs no handler in a dry run, or when there is nothing to do, so the words go into its messages."""
    if str(record.msg).startswith("Nothing to be done") and workflow.is_main_process:
        record.msg = f"{record.msg}\n{outcome(outputs_of(workflow.dag.jobs))}".rstrip()
    elif hasattr(record, "stats") and not workflow.touch:
        record.forecast = forecast_of_run()
        record.msg = f"{record.msg}\n{record.forecast}"
    return True


def lift_default_rate_limit():
    # Under a rate limit, Snakemake 9.27 reschedules once a second for every job that has ever ended, which grows to
    # half a core in the paper's study. No flag lifts its default limit of 100 jobs a second, so it is dropped here.
    # The attribute is undocumented. Without it nothing is dropped, and tests/workflow/test_output.py fails.
    scheduler = getattr(workflow, "scheduler", None)
    limiter = getattr(scheduler, "job_rate_limiter", None)
    if (getattr(limiter, "max_jobs", None), getattr(limiter, "timespan", None)) == (100, 1):
        scheduler.job_rate_limiter = None


if not AS_MODULE:
    logger.addFilter(add_remarks)
    name_obstacles(logger)


onstart:
    if workflow.execution_settings.lock:
        inputs = [file for job in workflow.dag.jobs for file in job.input]
        CLAIMS.enter_context(claiming(inputs, outputs_of(workflow.dag.needrun_jobs())))
    cancel_by_name(workflow.scheduler._executor)
    lift_default_rate_limit()
    if not workflow.touch:
        set_reports_aside(outputs_of(workflow.dag.needrun_jobs()))


onsuccess:
    logger.info(closing_words(), extra={"closing_words": True})
    CLAIMS.close()


onerror:
    logger.info("\n".join(settle_outdated_reports(outputs_of(workflow.dag.jobs))), extra={"closing_words": True})
    CLAIMS.close()
