"""From a path to bytes, a format and text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsmm.datasets.cells import tidy
from lsmm.datasets.messages import notice
from lsmm.errors import DataWarning, InputError

FORMATS = "CSV, TSV, Excel (.xlsx), Parquet, ARFF, MAT, NPZ or LIBSVM"
_COMPRESSIONS: dict[bytes, Callable[[bytes], bytes]] = {
    rb"\x1f\x8b": gzip.decompress,
    rb"BZh\d1AY": bz2.decompress,
    rb"\xfd7zXZ": lzma.decompress,
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_LIBSVM_ROW = re.compile(r"[-+\d, ]*(?:(?:^|\s+)\d+:[-+.\w]+)+\s*(?:#.*)?")


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is compressed."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a data file in it.")
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the current folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    for magic, decompress in _COMPRESSIONS.items():
        if re.match(magic, content):
            try:
                content = decompress(content)
            except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"{path} cannot be unpacked ({error}). Copy or compress it again.") from None
    if not content.strip():
        raise InputError(f"{path} is empty. Export or copy it again.")
    return content


@contextmanager
def parsing(path: Path, form: str) -> Iterator[None]:
    """Report a library's failure on a damaged file. They raise every kind of error for one."""
    try:
        yield
    except (InputError, DataWarning, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{path} is damaged or is not {form} ({cause}). Save or copy it again.") from error


def binary_format(path: Path, content: bytes) -> str | None:
    """One of "excel", "npz", "parquet" and "mat", by content before name. None stands for text."""
    if content.startswith(b"PK\x03\x04"):
        with parsing(path, "an Excel or NPZ file"):
            members = zipfile.ZipFile(io.BytesIO(content)).namelist()
        if "xl/workbook.xml" in members:
            return "excel"
        if any(member.endswith(".npy") for member in members):
            return "npz"
        raise InputError(f"{path} is an archive or a kind of workbook that is not read. Use {FORMATS}.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
    if content.startswith(b"PAR1\x15") or ".parquet" in _suffixes(path):
        return "parquet"
    return "mat" if re.match(rb"MATLAB \d\.\d MAT", content) or ".mat" in _suffixes(path) else None


def text_format(path: Path, text: str) -> str:
    """One of "arff", "libsvm" and "delimited"."""
    suffixes = _suffixes(path)
    if ".arff" in suffixes or re.match(r"(?:\s*%.*\n)*\s*@relation\s", text, re.IGNORECASE):
        return "arff"
    if suffixes & {".svm", ".libsvm", ".svmlight"}:
        return "libsvm"
    if re.match(r'\s*(?:\[\s*)?\{\s*"|\s*<(?:\?xml|!doctype|html|table)', text, re.IGNORECASE):
        raise InputError(f"{path} holds JSON, XML or a web page. Save the data as {FORMATS}.")
    lines = (line for line in text.split("\n", 50)[:50] if not line.startswith("#"))
    first = next((line for line in lines if re.search(r"[^\d\s,]", line)), "")
    return "libsvm" if _LIBSVM_ROW.fullmatch(first) else "delimited"


def decode(path: Path, content: bytes, encoding: str | None) -> str:
    """The text, with one kind of line end and one spelling of each accented letter."""
    encoding = encoding or _evident_encoding(content)
    try:
        text = content.decode(encoding) if encoding else _utf8_or_windows(path, content)
    except LookupError:
        raise InputError(
            f"`encoding` is {encoding!r}, which is not known. Try one such as cp1251 or shift_jis."
        ) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding or 'UTF-8 or Windows-1252'} text. "
            f"Save it as UTF-8 or set `encoding`. The formats are {FORMATS}."
        ) from None
    start = text[:4096]
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50:
        raise InputError(f"{path} is not in a format that is read. Use {FORMATS}.")
    return tidy(text.removesuffix("\x1a"))


def _suffixes(path: Path) -> set[str]:
    suffixes = [suffix.lower() for suffix in path.suffixes]
    return set([suffix for suffix in suffixes if suffix not in (".gz", ".bz2", ".xz")][-1:])


def _evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    even, odd = content[0:400:2], content[1:400:2]
    for encoding, high, low in ("utf-16-le", odd, even), ("utf-16-be", even, odd):
        if high.count(0) > len(high) / 3 and low.count(0) < len(low) / 10:
            return encoding
    return None


def _utf8_or_windows(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        # Mostly sound UTF-8 is a damaged or mixed file, which Windows-1252 would garble.
        lenient = content.decode("utf-8", "replace")
        if len(re.findall(r"[^\x00-\x7f\ufffd]", lenient)) >= lenient.count("\ufffd"):
            raise
    text = content.decode("cp1252")
    notice(f"{path} is not UTF-8, so it was read as Windows-1252. If letters look wrong, set `encoding`.")
    return text
