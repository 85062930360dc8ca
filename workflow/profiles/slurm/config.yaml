# `snakemake --workflow-profile slurm`, or `lsmm run` with the same arguments.
executor: slurm
jobs: 100
max-jobs-per-timespan: 5/1s
# The login node is shared.
local-cores: 2

# Each retry doubles the job's memory and run time.
retries: 2
# The plugin waits for SLURM to restart a preempted job, which SLURM may only do with this.
slurm-requeue: true
keep-going: true
# A network file system can take this many seconds to show a finished job's files.
latency-wait: 60
# sacct answers "CANCELLED by <uid>", which the plugin takes for a job that is still running.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 20

# This profile takes the place of the default one, so it repeats its settings.
rerun-incomplete: true
scheduler: greedy
