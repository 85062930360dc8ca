"""From a path to bytes, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import math
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsmm.datasets.cells import single_spaced, tidy
from lsmm.datasets.limits import Limits
from lsmm.datasets.messages import notice
from lsmm.errors import DataWarning, InputError

FORMATS = "CSV, TSV, Excel (.xlsx), Parquet, JSON Lines, fastText, ARFF, MAT, NPZ or LIBSVM"
_COMPRESSIONS: dict[bytes, Callable] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}


def read_bytes(path: Path, limits: Limits) -> bytes:
    """The file's content, unpacked if it is compressed."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a data file in it.")
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the current folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    with file:
        packed_size = path.stat().st_size
        limits.check(path, size=packed_size)
        stream = next((unpack(file) for magic, unpack in _COMPRESSIONS.items() if re.match(magic, file.peek())), file)
        content = io.BytesIO()
        try:
            while chunk := stream.read(2**22):
                content.write(chunk)
                limits.check(path, size=content.tell())
                # bzip2 is too slow to be unpacked up to the limit, where its start shows that it is far past it.
                if content.tell() > 10**8 and file.seekable():
                    expected_size = content.tell() * packed_size // file.tell()
                    limits.check(f"{path}, to judge by its start,", size=expected_size // 4)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path} cannot be unpacked ({error}). Copy or compress it again.") from None
    if not content.tell():
        raise InputError(f"{path} is empty. Export or copy it again.")
    return content.getvalue()


@contextmanager
def parsing(path: Path, form: str) -> Iterator[None]:
    """Report a library's failure on a damaged file. They raise every kind of error for one."""
    try:
        yield
    except (InputError, DataWarning, MemoryError):
        raise
    except Exception as error:
        cause = single_spaced(str(error)) or type(error).__name__
        raise InputError(f"{path} is damaged or is not {form} ({cause}). Save or copy it again.") from error


def decode(path: Path, content: bytes, encoding: str | None) -> str:
    try:
        text = content.decode(encoding) if encoding else _detected(path, content)
    except LookupError:
        raise InputError(f"`encoding` is {encoding!r}, which is not known. Try cp1251 or shift_jis.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding or 'UTF-8 or Windows-1252'} text. "
            f"Save it as UTF-8 or set `encoding`. The formats are {FORMATS}."
        ) from None
    start = text[:4096]
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50:
        raise InputError(f"{path} is not in a format that is read. Use {FORMATS}.")
    return tidy(text.removesuffix("\x1a"))


def _detected(path: Path, content: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library judges a sample by how much it looks like prose, and takes a sheet of marks in UTF-8 for Chinese
    # in UTF-16. So UTF-16 needs a byte order mark or zero bytes, and the sample only tells its byte orders apart.
    if re.search(rb"\0[^\0]\0", content[:400]):
        encodings, sample = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"], 512
    else:
        encodings, sample = ["utf_16", "utf_32", "utf_8", "cp1252"], 1
    match = from_bytes(
        content, steps=1, chunk_size=sample, threshold=math.inf, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    if match is None or (match.encoding == "cp1252" and _is_mostly_utf8(content)):
        return content.decode()  # this raises the error that has the place
    if match.encoding == "cp1252":
        notice(f"{path} is not UTF-8, so it was read as Windows-1252. If letters look wrong, set `encoding`.")
    return str(match)


def _is_mostly_utf8(content: bytes) -> bool:
    """Such a file is damaged, and Windows-1252 would garble all its sound accents."""
    text = content.decode(errors="replace")
    return text.startswith("\ufeff") or len(re.findall(r"[^\x00-\x7f\ufffd]", text)) >= text.count("\ufffd")
