import os
import signal
import stat
import subprocess
import sys

import pandas as pd
import pytest

from lsmm import BRKNN, save_model
from lsmm._support.files import atomic_path, write_text
from lsmm.cli import main

WRITERS = {
    "text": lambda path: write_text(path, "new"),
    "model": lambda path: save_model(BRKNN(1).fit([[0], [9]], [[1, 0], [0, 1]]), path),
}
INTERRUPTED = """
import signal, sys
from lsmm._support.files import atomic_path
with atomic_path(sys.argv[1]) as scratch:
    scratch.write_text("half")
    signal.raise_signal(signal.SIGTERM)
"""


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def existing(path, mode):
    path.write_bytes(b"")
    path.chmod(mode)
    return path


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400], ids=oct)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_replaced_file_keeps_its_mode(tmp_path, writer, mode):
    WRITERS[writer](path := existing(tmp_path / "file", mode))
    assert path.stat().st_size and mode_of(path) == mode


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_of_predictions_keeps_its_mode(tmp_path, suffix):
    pd.DataFrame({"x": [0.5, 1.5, 8.5, 9.5], "tags": list("aabb")}).to_csv(rows := tmp_path / "rows.csv", index=False)
    model, table = str(tmp_path / "model.lsmm"), existing(tmp_path / f"out.{suffix}", 0o600)
    assert main(["fit", str(rows), "--tags", "tags", "--method", "SoftKNN", "-o", model]) == 0
    assert main(["predict", model, str(rows), "-o", str(table)]) == 0
    assert table.stat().st_size and mode_of(table) == 0o600


def test_private_content_is_never_readable_by_others(tmp_path):
    with atomic_path(existing(tmp_path / "file", 0o600)) as scratch:
        scratch.write_text("secret")
        assert mode_of(scratch) == 0o600


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "plain").write_text("new")
    write_text(tmp_path / "file", "new")
    assert mode_of(tmp_path / "file") == mode_of(tmp_path / "plain")


def test_a_replaced_file_keeps_its_group(tmp_path):
    path = existing(tmp_path / "file", 0o640)
    others = {*os.getgroups(), *([1] if os.geteuid() == 0 else [])} - {path.stat().st_gid}
    if not others:
        pytest.skip("the user is in only one group")
    os.chown(path, -1, min(others))
    write_text(path, "new")
    assert (path.stat().st_gid, mode_of(path)) == (min(others), 0o640)


def test_sigterm_leaves_the_old_file_and_no_other(tmp_path):
    (path := tmp_path / "file").write_text("old")
    assert subprocess.run([sys.executable, "-c", INTERRUPTED, path]).returncode == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
