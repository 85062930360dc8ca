"""Keeping two runs in one folder off each other's files.

Snakemake's own locks do not suffice, since any run that ends deletes them all. Here each run lists its files in a file
of its own, and holds the system's lock on that for as long as it lives. So a killed run leaves no lock behind.
"""

import errno
import fcntl
import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_FOLDER = Path(".snakemake/lsmm-runs")
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
IN_USE = (
    "another run in this folder is using files that this study shares. Let it end and repeat the command, which "
    "reuses its work."
)


@contextmanager
def claiming(inputs: Iterable[str], outputs: Iterable[str]) -> Iterator[None]:
    """Refuse to start if another run writes what this one uses, or uses what this one writes."""
    written = set(map(str, outputs))
    used = written | set(map(str, inputs))
    _FOLDER.mkdir(parents=True, exist_ok=True)
    claim = _FOLDER / f"{uuid.uuid4().hex}.json"
    with (_FOLDER / "turn").open("w") as turn:
        if _can_lock(turn.fileno()):
            for other in _live_claims():
                if not (written.isdisjoint(other["used"]) and used.isdisjoint(other["written"])):
                    raise SystemExit(f"Error: {IN_USE}")
        claim.write_text(json.dumps({"used": sorted(used), "written": sorted(written)}))
        held = claim.open("r+")
        _can_lock(held.fileno())
    try:
        yield
    finally:
        claim.unlink(missing_ok=True)
        held.close()


def _can_lock(descriptor: int) -> bool:
    """Wait for the lock. Some clusters' file systems have none, and there Snakemake's must do."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        return False
    return True


def _live_claims() -> Iterator[dict[str, list[str]]]:
    for claim in _FOLDER.glob("*.json"):
        try:
            with claim.open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    yield json.load(file)
                else:
                    claim.unlink()  # its run was killed
        except FileNotFoundError:  # its run has just ended
            continue
