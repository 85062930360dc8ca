onstart:
    # Under a rate limit, Snakemake 9.27 reschedules once a second for every job that has ever ended, which grows to
    # half a core in the paper's study. No flag lifts its default limit of 100 jobs a second, so it is dropped here.
    # The attribute is undocumented. Without it nothing is dropped, and tests/workflow/test_scheduling.py fails.
    scheduler = getattr(workflow, "scheduler", None)
    limiter = getattr(scheduler, "job_rate_limiter", None)
    if (getattr(limiter, "max_jobs", None), getattr(limiter, "timespan", None)) == (100, 1):
        scheduler.job_rate_limiter = None
