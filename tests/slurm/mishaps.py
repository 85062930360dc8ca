"""What the manual says of preempted jobs and forgotten ones. A better plugin makes some of it fail."""

import os
import shutil
import signal
import time

from runs import PATIENCE, POLL_SECONDS, on_slurm, running
from single_node import (
    CANCELLING,
    CPUS,
    PARTITION,
    REQUEUING,
    URGENT,
    forget_jobs_after,
    holding_jobs,
    jobs,
    output_of,
    passed,
    require,
    wait_for,
)

# The target `splits` is one job, and needs no download.
CONFIG = "methods: [LSMM-SE]\nsettings: {LSMM-SE: {lambda1: 10, lambda2: 0.01}}\nfolds: 2\nholdout: 0\n"
WAYS_OUT = "Has the plugin been mended? Then mend the manual and this check."


def running_job():
    [job] = wait_for(lambda: jobs("RUNNING"), "the job to start", PATIENCE)
    return job


def field(job, name):
    return output_of("squeue", "--noheader", "--states=all", f"--jobs={job.id}", f"--Format={name}")


def preempt():
    whole_node = [f"--partition={URGENT}", f"--cpus-per-task={CPUS}", "--mem=10"]
    output_of("sbatch", *whole_node, "--output=/dev/null", "--wrap=true")


def require_waiting(snakemake, job):
    """Over at least two looks at the queue, each of which comes 10 s later than the one before."""
    time.sleep(45)
    require(snakemake.poll() is None, f"Snakemake did not wait for the job. {WAYS_OUT}")
    require(all(other.id <= job.id for other in jobs()), f"The job was submitted again. {WAYS_OUT}")


def check_requeued(folder, node):
    with running(folder, CONFIG, "splits", *on_slurm(REQUEUING)), holding_jobs(node):
        job = running_job()
        preempt()
        wait_for(lambda: field(job, "RestartCnt") == "1", "SLURM to requeue the job")
    require(jobs()[-1] == job._replace(state="COMPLETED"), "The requeued job is not the one that finished.")
    passed("where preemption requeues, the job starts again and the run ends well")


def check_preempted(folder, node):
    with running(folder, CONFIG, "splits", *on_slurm(CANCELLING)) as snakemake:
        with holding_jobs(node):
            job = running_job()
            preempt()
            wait_for(lambda: field(job, "State") == "PREEMPTED", "the preemption")
        require_waiting(snakemake, job)
        output_of("scontrol", "requeue", str(job.id))
    require("preemption" in (folder / "splits.log").read_text(), "The run did not tell of the preemption.")
    passed("where preemption cancels, the run says so and waits, and `scontrol requeue` lets it finish")


def check_forgotten(folder, node):
    forget_jobs_after(3 * POLL_SECONDS)  # with less, the plugin turns to sacct
    with running(folder, CONFIG, "splits", *on_slurm(PARTITION), succeeds=False) as snakemake:
        with holding_jobs(node):
            job = running_job()
            snakemake.send_signal(signal.SIGSTOP)
            output_of("scancel", str(job.id))
            wait_for(lambda: not field(job, "State"), "SLURM to forget the job", 180)
            snakemake.send_signal(signal.SIGCONT)
        require_waiting(snakemake, job)
        snakemake.send_signal(signal.SIGINT)
    forget_jobs_after(3600)
    with running(folder, CONFIG, "splits", *on_slurm(PARTITION)):
        pass
    require(any(folder.glob("results/_shared/*/split.json")), "The second run did not make the split.")
    passed("a run waits for a job that SLURM has forgotten, and after Ctrl-C the same command finishes")


def check_interrupted(folder, node, command):
    """Ctrl-C comes while the answer of `sbatch` or `squeue` is on its way, and so the job is on no list."""
    slow = folder / "bin" / command
    slow.parent.mkdir(parents=True)
    slow.write_text(
        f'#!/bin/sh\nanswer=$({shutil.which(command)} "$@")\n'
        f'case "$*" in *name*) touch {folder}/asked; sleep 20 >/dev/null 2>&1;; esac\necho "$answer"\n'
    )
    slow.chmod(0o755)
    environment = {"PATH": f"{slow.parent}:{os.environ['PATH']}"}
    run = running(folder, CONFIG, "splits", *on_slurm(PARTITION), environment=environment, succeeds=False)
    with holding_jobs(node):
        with run as snakemake:
            job = running_job()
            if command == "squeue":  # the plugin tries it once before it submits anything
                (folder / "asked").unlink(missing_ok=True)
            wait_for((folder / "asked").exists, f"a call of {command}")
            snakemake.send_signal(signal.SIGINT)
        wait_for(lambda: field(job, "State") == "CANCELLED", f"the job to be cancelled after Ctrl-C in {command}", 40)
    passed(f"Ctrl-C during a call of {command} cancels the job")


def check_mishaps(scratch, node):
    for command in ("sbatch", "squeue"):
        check_interrupted(scratch / f"interrupted-{command}", node, command)
    check_requeued(scratch / "requeued", node)
    check_preempted(scratch / "preempted", node)
    check_forgotten(scratch / "forgotten", node)
