"""The software behind the jobs: its versions, conda's environment, and what differs between platforms."""

import importlib
import os
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import psutil
import pytest
import yaml
from packaging.requirements import Requirement

from lsmm._support import memory, threads
from lsmm._support.files import ROOT
from lsmm.study.planning import digest
from lsmm.study.steps import jobs


@pytest.mark.parametrize("library", ["numpy", "scipy", "scikit-learn", "numba", "pandas", "matplotlib"])
def test_an_upgrade_of_a_numerical_library_changes_the_digest(library, monkeypatch):
    installed, fresh_digest = digest.version, digest.code_digest.__wrapped__
    before = fresh_digest("lsmm.errors")
    monkeypatch.setattr(digest, "library_versions", digest.library_versions.__wrapped__)
    monkeypatch.setattr(digest, "version", lambda name: "99" if name == library else installed(name))
    assert (fresh_digest("lsmm.errors") == before) == (library == "matplotlib")


def test_own_sources_are_the_user_s_files_and_what_those_import(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_estimator.py").write_text("import my_kernel, numpy, lsmm.errors")
    for name in ("my_kernel.py", "my_other.py"):
        (tmp_path / name).touch()
    assert digest.own_sources("my_estimator", "sklearn.svm") == [
        tmp_path / "my_estimator.py",
        tmp_path / "my_kernel.py",
    ]


def test_conda_s_environment_has_every_dependency_and_pins_the_numerical_ones():
    """A package left out would be loaded from the planning installation, which may be for another Python."""
    *from_conda, from_pip = yaml.safe_load((ROOT / "workflow/envs/lsmm.yaml").read_text())["dependencies"]
    lines = [line.replace("matplotlib-base", "matplotlib") for line in from_conda + from_pip["pip"]]
    listed = {each.name: each.specifier for each in map(Requirement, lines)}
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        if needed.marker or needed.name.startswith("snakemake"):
            continue
        assert needed.name in listed
        if needed.name in digest.NUMERICAL_LIBRARIES:
            [pin] = listed[needed.name]
            assert pin.operator == "==" and pin.version in needed.specifier, needed


def test_a_job_gives_accelerate_one_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"VECLIB_MAXIMUM_THREADS": "8"})
    monkeypatch.setattr(sys, "path", list(sys.path))
    with jobs.job(SimpleNamespace(log=[str(tmp_path / "job.log")], rule="train", resources={})):
        assert os.environ["VECLIB_MAXIMUM_THREADS"] == "1"


def test_accelerate_s_limit_is_the_default_thread_count(monkeypatch):
    monkeypatch.setattr(threads, "_blas", lambda: SimpleNamespace(info=list))
    monkeypatch.setattr(threads, "cpu_count", lambda: 8)
    monkeypatch.setattr(os, "environ", {"VECLIB_MAXIMUM_THREADS": "3"})
    assert threads.thread_count(None) == 3


def test_memory_is_measured_without_what_windows_lacks(monkeypatch):
    usage = SimpleNamespace(rss=1, vms=2, peak_wset=3)
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.delattr(psutil, "RLIMIT_AS", raising=False)
    monkeypatch.setattr(psutil, "Process", lambda: SimpleNamespace(memory_info=lambda: usage))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform="win32"))
    assert (memory.available_bytes(), memory.peak_bytes()) == (1000, 3)
    importlib.reload(jobs)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="the system enforces no such limit")
def test_a_limit_on_the_address_space_counts(monkeypatch):
    used = SimpleNamespace(rss=1, vms=200)
    monkeypatch.setattr(psutil, "Process", lambda: SimpleNamespace(memory_info=lambda: used, rlimit=lambda _: (900, 0)))
    assert memory.available_bytes() == 700


def test_a_job_s_peak_memory_leaves_out_its_parent_s():
    held = b"x" * 200_000_000
    program = "from lsmm._support.memory import peak_bytes; b'x' * 50_000_000; print(peak_bytes())"
    assert 50e6 < int(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT)) < len(held)
