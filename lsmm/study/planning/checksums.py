"""Checksums of input files, by which a rule notices new content whatever a file's date."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lsmm._support.files import sha256, write_text
from lsmm.study.planning.names import slug
from lsmm.study.planning.plan import SHARED, Data

# A smaller file is hashed in a few milliseconds.
_WORTH_REMEMBERING = 1 << 20
# A file could be written again within one tick of a coarse clock, and keep its dates.
_SETTLED_SECONDS = 2


def checksum(file: str) -> str:
    """Its SHA-256, or "" if it does not exist. A large file is read again only once it has been written to.

    Unlike the date of modification, the date of the last change of status cannot be set back.
    """
    path = Path(file)
    if not path.is_file():
        return ""
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return sha256(path)
    state = [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    note = Path(SHARED, "checksums", f"{slug(path.name)}-{status.st_ino}.json")
    with suppress(OSError, ValueError):
        known_state, known = json.loads(note.read_text(encoding="utf-8"))
        if known_state == state:
            return known
    is_settled = time.time() - status.st_ctime > _SETTLED_SECONDS
    found = sha256(path)
    if is_settled:
        with suppress(OSError):  # a dry run in a folder that is read-only
            write_text(note, json.dumps([state, found]))
    return found


def checksums(files: Iterable[str]) -> dict[str, str]:
    return {file: checksum(file) for file in files}


def already_split(data: Data) -> set[str]:
    """The user's files that still hold what the split was made from, so that a newer date means nothing."""
    split = Path(data.folder, "split.json")
    if not (data.own_files and split.is_file()):
        return set()
    recorded = json.loads(split.read_text(encoding="utf-8"))["checksums"]
    return {file for file in data.own_files if recorded.get(Path(file).name) == checksum(file)}
