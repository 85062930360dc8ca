"""Files: where the package's own are, writing one whole or not at all, and keeping users' text in it text."""

import hashlib
import os
import re
import signal
import stat
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from operator import and_
from pathlib import Path
from typing import TypeVar

from lsmm._support.signals import TERMINATION, exit_on

PathLike = str | os.PathLike[str]
Cell = TypeVar("Cell")

PACKAGE = Path(__file__).resolve().parents[1]
# The workflow and its tables are beside the package in a checkout, and inside it in a wheel.
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent
REFERENCE = ROOT / "results" / "reference"

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Access:
    """Who besides their owners may read some files. What quotes them should be no more readable."""

    everyone: bool = True
    group: int | None = None  # the one group that may, if not everyone

    @classmethod
    def to(cls, paths: Iterable[PathLike]) -> "Access":
        """Anything but a plain file, such as a pipe, sets no limit."""
        found = [each.stat() for path in paths if (each := Path(path).expanduser()).is_file()]
        limits = [each for each in found if not each.st_mode & stat.S_IROTH]
        return reduce(
            and_, (cls(False, each.st_gid if each.st_mode & stat.S_IRGRP else None) for each in limits), cls()
        )

    def __and__(self, other: "Access") -> "Access":
        if self.everyone or other.everyone:
            return other if self.everyone else self
        return Access(False, self.group if self.group == other.group else None)

    def limited(self, mode: int, group: int) -> int:
        """What is left of a mode, for a file of that group."""
        if self.everyone:
            return mode
        return mode & (stat.S_IRWXU | (stat.S_IRWXG if group == self.group else 0))


PUBLIC = Access()


@contextmanager
def atomic_path(path: PathLike, access: Access = PUBLIC) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it replaces `path` only if the block succeeds.

    A file that is replaced keeps its mode and its group, as far as `access` allows. Until then only its owner can read
    the new content.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex}{target.suffix}")
    # Left to itself, such a signal ends the process without any cleaning up.
    with exit_on(*(each for each in TERMINATION if signal.getsignal(each) == signal.SIG_DFL)):
        try:
            model = None
            if target.is_file() or not access.everyone:
                model = target.stat() if target.is_file() else _as_created(scratch)
                scratch.touch(0o600)
            yield scratch
            if model is not None:
                _copy_access(model, scratch, access)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def _as_created(path: Path) -> os.stat_result:
    """The mode and the group that a new file gets there."""
    path.touch()
    created = path.stat()
    path.unlink()
    return created


def _copy_access(old: os.stat_result, target: Path, access: Access) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if target.stat().st_gid != old.st_gid:
        try:
            os.chown(target, -1, old.st_gid)
        except OSError:  # the writer is not in that group, and their own must not gain its rights
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(PermissionError):  # some file systems have no modes
        target.chmod(access.limited(mode, target.stat().st_gid))


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def sha256(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def spreadsheet_safe(value: Cell) -> Cell | str:
    """One cell for a CSV file: text that a spreadsheet would run as a formula gets a leading apostrophe.

    Numbers, text that is a plain number, and all other text come back unchanged.
    """
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return "'" + value if value.startswith(("\t", "\r")) or value.lstrip().startswith(tuple("=+-@")) else value


def one_line(text: str) -> str:
    """The text with composed accents, and a space for each line break or other control character."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", unicodedata.normalize("NFC", text))
