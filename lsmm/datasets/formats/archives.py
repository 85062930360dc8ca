"""ZIP archives that hold one table."""

import io
import re
import zipfile
from pathlib import Path, PurePosixPath

from lsmm.datasets.formats.sources import FORMATS, parsing, unpacked_bytes
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.options import Limits
from lsmm.errors import InputError

_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".parquet", ".json", ".jsonl", ".ndjson", ".arff"}
_TABLE_SUFFIXES |= {".mat", ".npz", ".svm", ".libsvm", ".svmlight"}
_HIDDEN = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)")
_ABOUT = re.compile(r"read[ _-]?me|licen[cs]e", re.IGNORECASE)
_ENCRYPTED = 0x1


def format_suffix(name: str) -> str:
    """The suffix of a file's name, before that of any compression."""
    return PurePosixPath(re.sub(r"(\.gz|\.bz2|\.xz)+$", "", name.lower())).suffix


def open_archive(path: Path, content: bytes) -> zipfile.ZipFile:
    with parsing(path, "an Excel, NPZ or ZIP file"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    for member in archive.infolist():
        if member.flag_bits & _ENCRYPTED:
            raise InputError(f"{path} has a password. Unpack it first.")
        # With the other methods, the library sets no bound on what it unpacks.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path} is packed by another method than the usual Deflate. Unpack it first.")
    return archive


def only_table(path: Path, archive: zipfile.ZipFile, limits: Limits) -> tuple[str, bytes]:
    """The name and the content of the archive's one file, or of the one among its files that is a table."""
    files = [member for member in archive.infolist() if not member.is_dir() and not _HIDDEN.search(member.filename)]
    tables = files if len(files) == 1 else [member for member in files if _is_table(member.filename)]
    if not tables:
        raise InputError(
            f"{path} is an archive without a table, or a kind of workbook that is not read. Use {FORMATS}."
        )
    if len(tables) > 1:
        names = listed(member.filename for member in tables)
        raise InputError(f"{path} holds several tables: {names}. Unpack it, and name those to read.")
    table = tables[0]
    if others := [member.filename for member in files if member is not table]:
        notice(f"{path}: {table.filename!r} was read, and not {listed(others)}. If those are needed, unpack it.")
    limits.check(path, size=table.file_size)
    with parsing(path, "a ZIP archive"), archive.open(table) as file:
        return table.filename, unpacked_bytes(path, io.BufferedReader(file), limits)  # type: ignore[arg-type]


def _is_table(name: str) -> bool:
    return format_suffix(name) in _TABLE_SUFFIXES and not _ABOUT.match(PurePosixPath(name).name)
