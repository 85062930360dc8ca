"""A real SLURM of one node, on loopback, that lasts as long as a `with` block."""

import ipaddress
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

# SLURM_CONF does not reach a job, so the file has to be here.
CONF = Path("/etc/slurm/slurm.conf")
MARK = "# Written, and removed again, by lsmm's `make slurm-check`.\n"
PACKAGES = {"munged": "munge", "slurmctld": "slurmctld", "slurmd": "slurmd", "sbatch": "slurm-client"}
PARTITION, OTHER_PARTITION = "chosen", "long"
# A job in URGENT preempts those in the first two.
REQUEUING, CANCELLING, URGENT = "requeuing", "cancelling", "urgent"
CPUS = 4


class CheckFailed(Exception):
    pass


class Job(NamedTuple):
    id: int
    state: str
    mem_mb: int
    minutes: int
    cpus: int
    partition: str
    rule: str


def require(condition, problem):
    if not condition:
        raise CheckFailed(problem)


def wait_for(probe, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        require(time.monotonic() < deadline, f"Waited {seconds} s in vain for {what}.")
        time.sleep(0.2)
    return found


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.strip()


def jobs(states="all"):
    """What the controller was asked for, in the order of submission."""
    found = []
    for line in output_of("squeue", "--noheader", f"--states={states}", "--format=%i|%T|%m|%l|%C|%P|%k").splitlines():
        number, state, memory, limit, cpus, partition, comment = line.split("|")
        if partition == URGENT:
            continue
        mem_mb = round(float(memory[:-1]) * {"M": 1, "G": 1024}[memory[-1]])
        minutes = sum(int(part) * 60**place for place, part in enumerate(reversed(limit.split(":")[:-1])))
        found.append(Job(int(number), state, mem_mb, minutes, int(cpus), partition, comment.split("_")[1]))
    return sorted(found)


def passed(fact):
    print("ok:", fact, flush=True)


@contextmanager
def holding_jobs(folder):
    """Within the block, a job that starts counts as running but does not get on."""
    (folder / "hold").touch()
    try:
        yield
    finally:
        (folder / "hold").unlink()


def forget_jobs_after(seconds):
    CONF.write_text(re.sub(r"MinJobAge=\d+", f"MinJobAge={seconds}", CONF.read_text()))
    output_of("scontrol", "reconfigure")


def stop(process, patience=15):
    """Ends a process that was started here, and its descendants."""
    family = []
    with suppress(psutil.NoSuchProcess):
        family = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(patience)
    process.kill()
    process.wait()
    for descendant in family:
        with suppress(psutil.NoSuchProcess):
            descendant.kill()


def _refuse_unless_free():
    require(os.geteuid() == 0, "It installs and starts SLURM, and so needs root. Use a machine that you can spare.")
    if os.path.lexists(CONF):
        own = not CONF.is_symlink() and CONF.read_bytes().startswith(MARK.encode())
        require(own, f"{CONF} is not this check's own, and stays as it is. Use a machine without SLURM.")
    for process in psutil.process_iter(["name", "status"]):
        running = process.info["name"] in ("slurmctld", "slurmd", "sackd") and process.info["status"] != "zombie"
        require(not running, f"{process.info['name']} already runs here, as process {process.pid}.")


def _install():
    missing = [package for program, package in PACKAGES.items() if not shutil.which(program)]
    if missing:
        require(shutil.which("apt-get"), f"There is no apt-get. Install these yourself: {', '.join(missing)}.")
        print("Installing", *missing, flush=True)
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
            done = subprocess.run(["apt-get", *arguments], env=environment, capture_output=True, text=True)
            require(done.returncode == 0, f"apt-get {arguments[0]} failed:\n{done.stderr}")


def _configuration(folder, host, address):
    with socket.create_server((address, 0)) as first, socket.create_server((address, 0)) as second:
        ports = first.getsockname()[1], second.getsockname()[1]
    return f"""{MARK}ClusterName=lsmm
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket,cred_expire=10
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
JobRequeue=0
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
TaskProlog={folder}/prolog
KillWait=5
NodeName={host} NodeAddr={address} CPUs={CPUS} RealMemory=16000
PartitionName=other Nodes={host} Default=YES
PartitionName={PARTITION} Nodes={host}
PartitionName={OTHER_PARTITION} Nodes={host}
PartitionName={REQUEUING} Nodes={host} PreemptMode=REQUEUE
PartitionName={CANCELLING} Nodes={host} PreemptMode=CANCEL
PartitionName={URGENT} Nodes={host} PriorityTier=2
"""


def _cancel_jobs():
    """A job outlives the daemons unless it is ended first."""
    unfinished = "PENDING,RUNNING,COMPLETING"
    for job in jobs(unfinished):
        output_of("scancel", str(job.id))
    wait_for(lambda: not jobs(unfinished), "the last jobs to end")


@contextmanager
def single_node_slurm(folder):
    _refuse_unless_free()
    host = socket.gethostname().partition(".")[0]
    address = socket.gethostbyname(socket.gethostname())  # the daemons listen on this
    require(ipaddress.ip_address(address).is_loopback, f"{host} is {address}. Map it to 127.0.0.1 in /etc/hosts.")
    _install()
    folder.mkdir()
    with ExitStack() as cleanup:

        def start(*command):
            with (folder / f"{command[0]}.log").open("w") as log:
                # A session of its own, so that Ctrl-C leaves it to answer while the jobs are cancelled.
                daemon = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
            cleanup.callback(stop, daemon)
            return daemon

        CONF.parent.mkdir(exist_ok=True)
        cleanup.callback(CONF.unlink, missing_ok=True)
        CONF.write_text(_configuration(folder, host, address))
        (folder / "prolog").write_text(f'#!/bin/sh\nwhile [ -e "{folder}/hold" ]; do sleep 1; done\n')
        (folder / "prolog").chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists, "munged")
        daemons = start("slurmctld", "-D"), start("slurmd", "-D", "-N", host)
        wait_for(lambda: output_of("sinfo", "--noheader", "--format=%T") == "idle", "an idle node")
        cleanup.callback(_cancel_jobs)
        for daemon in daemons:
            heard = {each.laddr.ip for each in psutil.Process(daemon.pid).net_connections() if each.status == "LISTEN"}
            require(heard == {address}, f"{daemon.args[0]} listens on {heard}, not on {address} alone.")
        yield
