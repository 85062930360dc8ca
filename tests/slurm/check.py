"""`make slurm-check`: a small study on a real SLURM, without a network and with one job cancelled; then the mishaps."""

import json
import os
import shutil
import signal
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from mishaps import check_mishaps
from runs import PATIENCE, on_slurm, running
from single_node import (
    OTHER_PARTITION,
    PARTITION,
    CheckFailed,
    jobs,
    output_of,
    passed,
    require,
    single_node_slurm,
    wait_for,
)

from lsmm._support.files import ROOT, sha256
from lsmm.datasets.catalog import sources
from lsmm.study.planning.plan import DOWNLOADS
from lsmm.study.planning.resources import _INTERPRETER_MB
from lsmm.study.results import read_table

DATASET, STUDY, FOLDS, THREADS, LAMBDAS = "emotions", "Small & real", 3, 2, [10, 100]
CONFIG_FILE = f"methods: [BR-KNN-LSMM-CL, ML-KNN-LSMM-CL]\nfolds: {FOLDS}\nseed: 7\n"
OVERRIDES = [
    f"study={STUDY}",
    f"datasets={DATASET}",
    f"threads={THREADS}",
    "settings=" + json.dumps({"LSMM-CL": {"lambda1": LAMBDAS, "lambda2": 0.01}}),
]
ON_SLURM = on_slurm(PARTITION)
MOVED = f"train:slurm_partition={OTHER_PARTITION}"
FITTING = ("search", "train", "evaluate")
SUBMITTED = {"split": 1, "pca": 2, "kmeans": 2, "search": 1, "train": 2, "evaluate": 1, "measure": 1}


def stock(folder):
    """Copies every needed file into the folder that will be served."""
    places = [Path(place).expanduser() for place in (os.getenv("LSMM_DATA_MIRROR"), ROOT / DOWNLOADS) if place]
    folder.mkdir()
    for name, source in sources(DATASET).items():
        copies = [place / name for place in places if (place / name).is_file()]
        sound = [copy for copy in copies if sha256(copy) == source["sha256"]]
        require(
            sound,
            f"There is no {name} with the right checksum in {' or '.join(map(str, places))}. Name its folder in "
            f"LSMM_DATA_MIRROR, or run: snakemake --cores 1 download --config datasets={DATASET}",
        )
        shutil.copyfile(sound[0], folder / name)


@contextmanager
def serving(folder):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def study(folder, mirror, target, *options):
    overrides = ["--config", *OVERRIDES, f"mirror={mirror}"]
    # The mirror is also the proxy, and forwards nothing, so no request can leave the machine.
    proxies = {"http_proxy": mirror, "https_proxy": mirror, "no_proxy": "127.0.0.1"}
    return running(folder, CONFIG_FILE, target, *options, *overrides, environment=proxies)


def run(*arguments):
    with study(*arguments):
        pass


def cancel_training(folder, snakemake):
    def training():
        require(snakemake.poll() is None, f"Snakemake ended before any training. See {folder}/scores.log")
        return [job for job in jobs("RUNNING") if job.rule == "train"]

    [job] = wait_for(training, "a training job", PATIENCE)
    wait_for(lambda: any(folder.glob("results/**/train-*.log")), "the training to begin", PATIENCE)
    output_of("scancel", str(job.id))


def usage(folder):
    records = [json.loads(file.read_text()) for file in folder.glob("results/**/*.usage.json")]
    return [record for record in records if record["rule"] in SUBMITTED]


def check_requests(submitted, cluster, local):
    counts = {job.rule: sum(other.rule == job.rule for other in submitted) for job in submitted}
    require(counts == SUBMITTED, f"Expected the submissions {SUBMITTED}, not {counts}.")
    first, second = (job for job in submitted if job.rule == "train")
    completed = [job for job in submitted if job.state == "COMPLETED"]
    require(first.state == "CANCELLED" and len(completed) == len(submitted) - 1, "Not just one job was cancelled.")
    # A request is rounded up after doubling.
    require(2 * first.mem_mb - second.mem_mb in (0, 1), "The retry did not ask for twice the memory.")
    require(2 * first.minutes - second.minutes in (0, 1), "The retry did not ask for twice the time.")
    passed("the cancelled job was rerun with twice the memory and time, and no other job was")

    for name in SUBMITTED:
        declared = [each for each in usage(local) if each["rule"] == name]
        asked = [job for job in submitted if job.rule == name and job != second]
        require(
            sorted((job.mem_mb, job.minutes) for job in asked)
            == sorted((each["requested_mb"], each["requested_minutes"]) for each in declared),
            f"SLURM was not asked for what the rule {name} declares: {asked} against {declared}.",
        )
    for job in submitted:
        require(job.mem_mb > _INTERPRETER_MB, f"The request of {job.rule} ignores the size of the data.")
        require(job.cpus == (THREADS if job.rule in FITTING else 1), f"{job.rule} asked for {job.cpus} CPUs.")
        partition = OTHER_PARTITION if job.rule == "train" else PARTITION
        require(job.partition == partition, f"{job.rule} went to the partition {job.partition}.")
    for each in usage(cluster):
        require(each["peak_mb"] < each["requested_mb"], f"A job used more memory than it asked for: {each}")
    passed("SLURM was given the rules' memory, time and threads, and the chosen partitions")


def check_scores(cluster, local):
    ours, reference = (folder / "results" / STUDY for folder in (cluster, local))
    scores, search = read_table(ours / "scores.csv"), read_table(ours / "search.csv")
    require(len(scores) == 2 * FOLDS * 6 and scores["value"].notna().all(), "The scores are not the config file's.")
    searched = sorted({json.loads(settings)["lambda1"] for settings in search["settings"]})
    require(searched == LAMBDAS and set(scores["dataset"]) == {DATASET}, "--config did not reach the jobs.")
    passed("--configfile and --config reached the jobs")
    for name in ("scores.csv", "search.csv"):
        require((ours / name).read_bytes() == (reference / name).read_bytes(), f"{name} differs from the local run's.")
    passed("scores.csv and search.csv equal the local run's, byte for byte")


def check(scratch):
    cluster, local = scratch / "cluster", scratch / "local"
    stock(scratch / "mirror")
    with single_node_slurm(scratch / "slurm"):
        passed(f"{output_of('sinfo', '--version')} is up, on loopback")
        with serving(scratch / "mirror") as mirror:
            run(cluster, mirror, "download", *ON_SLURM)
        require(not jobs(), "A download was submitted as a job.")
        passed("the data are downloaded, and their server is stopped")
        with study(cluster, mirror, "scores", *ON_SLURM, "--set-resources", MOVED) as snakemake:
            cancel_training(cluster, snakemake)
        submitted = jobs()
        check_mishaps(scratch, scratch / "slurm")
    print(*submitted, sep="\n", flush=True)
    shutil.copytree(cluster / DOWNLOADS, local / DOWNLOADS)
    run(local, mirror, "scores", "--cores", "1")
    check_requests(submitted, cluster, local)
    check_scores(cluster, local)


def main():
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    for name in list(os.environ):  # these could point the commands at another cluster
        if name.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SINFO_", "SCANCEL_", "SNAKEMAKE_")):
            del os.environ[name]
    scratch = Path(tempfile.mkdtemp(prefix="lsmm-slurm-"))
    scratch.chmod(0o755)  # munged insists that everyone can reach its socket
    try:
        check(scratch)
    except (CheckFailed, KeyboardInterrupt) as problem:
        if not any(scratch.rglob("*.log")):
            shutil.rmtree(scratch)
        logs = f" The logs are in {scratch}." if scratch.exists() else ""
        sys.exit(f"The SLURM check failed. {str(problem) or 'It was interrupted.'}{logs}")
    shutil.rmtree(scratch)
    print("The SLURM check passed.")


if __name__ == "__main__":
    main()
