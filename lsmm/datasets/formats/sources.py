"""From a path to bytes, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from chardet import detect

from lsmm.datasets.cells import single_spaced, tidy
from lsmm.datasets.messages import notice, shown
from lsmm.datasets.options import Limits
from lsmm.errors import DataWarning, InputError

FORMATS = "CSV, TSV, Excel (.xlsx), Parquet, JSON Lines, fastText, ARFF, MAT, NPY, NPZ or LIBSVM"
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932"]
_OPENERS: dict[bytes, Callable] = {rb"\x1f\x8b": gzip.open, rb"\xfd7zXZ": lzma.open, rb"BZh\d1AY": bz2.open}
_CHUNK = 2**22


def read_bytes(path: Path, limits: Limits) -> bytes:
    """The file's content, unpacked if it is compressed."""
    try:
        file = path.open("rb")
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a data file in it.") from None
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the current folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    with file:
        limits.check(path, size=path.stat().st_size)
        try:
            content = _unpacked(path, file, limits)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path} cannot be unpacked ({error}). Copy or compress it again.") from None
    if not content:
        raise InputError(f"{path} is empty. Export or copy it again.")
    return content


def _unpacked(path: Path, file: io.BufferedReader, limits: Limits) -> bytes:
    stream = next((opener(file) for magic, opener in _OPENERS.items() if re.match(magic, file.peek())), file)
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk)
        limits.check(path, size=content.tell())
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


def decode(path: Path, content: bytes, given: str | None, expected: str | None = None) -> tuple[str, str | None]:
    """The text, and its encoding if that is not Unicode. `expected` is the only other encoding to consider."""
    candidates = _UNICODE + ([expected] if expected else _CODE_PAGES)
    try:
        # The library has no answer for text with control characters.
        encoding = given or detect(content, max_bytes=len(content), include_encodings=candidates)["encoding"] or "utf-8"
        text = tidy(content.decode(encoding).removesuffix("\x1a"))
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Save it as UTF-8, or set `encoding` to the right one. "
            f"The formats that are read are {FORMATS}."
        ) from None
    except (LookupError, ValueError):
        raise InputError(f"`encoding` is {given or expected!r}, which is not known. Try cp1251 or shift_jis.") from None
    if codecs.lookup(encoding).name.startswith("utf") or text.isascii():
        return text, None
    if not (given or expected) and (mark := re.search(r"[^\x00-\x7f]", text)):
        notice(
            f"{path} is not UTF-8, so it was read as {encoding}, which gives "
            f"{shown(text[max(0, mark.start() - 10) : mark.start() + 20])}. If that looks wrong, set `encoding`."
        )
    return text, codecs.lookup(encoding).name
