"""Noticing new content in an input file, without reading a large one on every call."""

import hashlib
import os
from pathlib import Path

from studies_in_process import planned

from lsmm.study.planning import digest


def test_a_large_file_is_read_once_and_again_when_rewritten_under_its_old_date(monkeypatch):
    reads, sha256, file = [], digest.sha256, Path("large.bin")
    monkeypatch.setattr(digest, "sha256", lambda path: reads.append(path) or sha256(path))
    file.write_bytes(b"a" * 2**20)
    before = file.stat()
    digest.checksum("large.bin")
    monkeypatch.setattr(digest, "_SETTLED_SECONDS", -1)
    assert digest.checksum("large.bin") == digest.checksum("large.bin")
    assert len(reads) == 2  # the first came too soon after the writing to be remembered

    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_bytes(b"b" * 2**20)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert digest.checksum("large.bin") == hashlib.sha256(b"b" * 2**20).hexdigest()


def test_test_files_and_companions_are_inputs():
    files = ["d-train.arff", "d-test.arff", "d.xml", "names.txt"]
    for file in files:
        Path(file).touch()
    (data,) = planned("datasets: [{name: d, path: d-train.arff, test: d-test.arff, label_names: names.txt}]").data
    assert data.own_files == files
