import errno
import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from lsmm._support.files import PACKAGE
from lsmm.compiled import cache

PROGRAM = """
import sys, numpy as np
from lsmm.compiled.products import project
dtype = sys.argv[1]
Z = np.zeros((1, 32), dtype)
project(np.full((1, 1), 2, dtype), np.arange(1), np.full((1, 32), 3, dtype), Z)
print(Z[0, 0])
"""


def test_concurrent_jobs_share_the_cache_and_an_edited_callee_is_noticed(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "lsmm", ignore=shutil.ignore_patterns("__pycache__"))
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(*dtypes):
        jobs = [
            subprocess.Popen(
                [sys.executable, "-c", PROGRAM, dtype], cwd=tmp_path, env=environment, stdout=subprocess.PIPE
            )
            for dtype in dtypes
        ]
        return [float(job.communicate()[0]) for job in jobs]

    def cached():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*.nbc")}

    assert run("f4", "f8", "f8") == [6, 6, 6]
    before = cached()
    assert run("f4") == [6]
    assert len(before) == 2
    assert cached() == before
    lanes = tmp_path / "lsmm/compiled/lanes.py"
    lanes.write_text(lanes.read_text().replace("[left, right, addend]", "[left, left, addend]"))
    assert run("f4") == [4]


def first(values):
    return values[0]


def test_it_compiles_in_memory_where_nothing_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(first, cache=True)
    assert cache.kernel(first)(np.array([7.0])) == 7


def overwrite_machine_code(path):
    content = path.read_bytes()
    start = content.index(b"ELF") + 60 if b"ELF" in content else len(content) // 8
    path.write_bytes(content[:start] + bytes(400) + content[start + 400 :])


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "zeros inside": overwrite_machine_code,
    "gone": lambda path: path.unlink(),
}


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_made_anew(cache_folder, damage, suffix):
    values = np.array([7.0])
    cache.kernel(first)(values)
    DAMAGE[damage](*cache_folder.rglob(f"*.{suffix}"))
    for hits in (0, 1):
        loop = cache._dispatcher(first, (values,))
        assert loop(values) == 7
        assert sum(loop.stats.cache_hits.values()) == hits


def test_a_full_disk_and_an_unreadable_cache_do_no_harm(cache_folder, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(numba.core.caching.IndexDataCacheFile, "_save_data", full)
        assert cache.kernel(first)(np.array([7.0])) == 7
    (index,) = cache_folder.rglob("*.nbi")
    index.unlink()
    index.mkdir()  # unlike a file's mode, this stops root too
    assert cache.kernel(first)(np.array([7.0])) == 7


def test_numba_still_knows_the_undocumented_options():
    """If not, all results stand, but the compiled loops may have become slower."""
    assert cache.known_options(cache.LEAN_OPTIONS) == cache.LEAN_OPTIONS


def test_a_helper_compiles_when_an_option_is_gone(monkeypatch):
    monkeypatch.setattr(cache, "LEAN_OPTIONS", {"_withdrawn": False})
    assert cache.helper(first)(np.array([7.0])) == 7


def test_the_processor_s_features_are_those_that_numba_compiles_for():
    compiled_for = numba.njit(first).targetctx.codegen().magic_tuple()[2]
    assert cache.processor_features() == compiled_for


def test_a_strided_array_is_refused():
    with pytest.raises(TypeError, match="C-contiguous"):
        cache.kernel(first)(np.arange(6.0)[::2])


def test_a_processor_without_wide_vectors_gets_the_golden_values(tmp_path):
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    chosen = "tests/learners/lsmm/test_golden.py::test_objective_and_gradient[cluster-float32-0.0001]"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", chosen]
    done = subprocess.run(command, cwd=PACKAGE.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
