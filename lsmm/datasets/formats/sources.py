"""From a path to bytes, a format and text."""

import bz2
import gzip
import io
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsmm.datasets.cells import tidy
from lsmm.datasets.limits import Limits
from lsmm.datasets.messages import notice
from lsmm.errors import DataWarning, InputError

FORMATS = "CSV, TSV, Excel (.xlsx), Parquet, JSON Lines, fastText, ARFF, MAT, NPZ or LIBSVM"
_COMPRESSIONS: dict[bytes, Callable] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_LIBSVM_ROW = re.compile(r"[-+\d,. ]*(?:(?:^|\s)\s*+(?:\d+|qid):[-+.\w]+)+\s*(?:#.*)?")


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
    content = io.BytesIO()
    with file:
        limits.check(path, size=(packed := path.stat().st_size))
        stream = next((unpack(file) for magic, unpack in _COMPRESSIONS.items() if re.match(magic, file.peek())), file)
        try:
            while content.write(stream.read(2**22)):
                limits.check(path, size=content.tell())
                # bzip2 is too slow to be unpacked up to the limit, where its start shows that it is far past it.
                if content.tell() > 10**8 and file.seekable():
                    limits.check(f"{path}, to judge by its start,", size=content.tell() * packed // file.tell() // 4)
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
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{path} is damaged or is not {form} ({cause}). Save or copy it again.") from error


def binary_format(path: Path, content: bytes, limits: Limits) -> str | None:
    """One of "excel", "npz", "parquet" and "mat", by content before name. None stands for text."""
    if content.startswith(b"PK\x03\x04"):
        with parsing(path, "an Excel or NPZ file"):
            archive = zipfile.ZipFile(io.BytesIO(content))
        limits.check(path, size=sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            return "excel"
        if any(member.endswith(".npy") for member in archive.namelist()):
            return "npz"
        raise InputError(f"{path} is an archive or a kind of workbook that is not read. Use {FORMATS}.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
    if content.startswith(b"PAR1\x15") or suffix(path) == ".parquet":
        return "parquet"
    return "mat" if re.match(rb"MATLAB \d\.\d MAT", content) or suffix(path) == ".mat" else None


def text_format(path: Path, text: str) -> str:
    """One of "arff", "libsvm", "jsonl" and "delimited"."""
    if suffix(path) == ".arff" or re.match(r"(?:\s*+%.*\n)*+\s*@relation\s", text, re.IGNORECASE):
        return "arff"
    if suffix(path) in (".svm", ".libsvm", ".svmlight"):
        return "libsvm"
    if suffix(path) in (".jsonl", ".ndjson") or re.match(r'\s*+\{ *".*\} *(?:\n|$)', text):
        return "jsonl"
    if re.match(r'\s*+(?:\[\s*)?\{\s*"|\s*+<(?:\?xml|!doctype|html|table)', text, re.IGNORECASE):
        raise InputError(f"{path} holds JSON that is not an object per line, XML or a web page. Use {FORMATS}.")
    lines = (line for line in text.split("\n", 50)[:50] if not line.startswith("#"))
    first = next((line for line in lines if re.search(r"[^\d\s,.]", line)), "")
    return "libsvm" if _LIBSVM_ROW.fullmatch(first) else "delimited"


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


def suffix(path: Path) -> str:
    return Path(re.sub(r"(\.gz|\.bz2|\.xz)+$", "", path.name.lower())).suffix


def _detected(path: Path, content: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library judges by how much a sample looks like prose, and so takes a sheet of marks in UTF-8 for
    # Chinese in UTF-16. It gets a sample only to tell the byte orders apart, where zero bytes show UTF-16.
    is_wide = bool(re.search(rb"\0[^\0]\0", content[:400]))
    encodings = ["utf_16", "utf_32", *(["utf_16_le", "utf_16_be"] if is_wide else ["utf_8", "cp1252"])]
    match = from_bytes(content, 1, 512 if is_wide else 1, math.inf, encodings, preemptive_behaviour=False).best()
    # UTF-8 with a few damaged bytes is refused, since Windows-1252 would garble all its other accents.
    if match is None or (match.encoding == "cp1252" and re.search(rb"\xc3[\x80-\xbf]|\xe2\x80|\xef\xbb\xbf", content)):
        return content.decode()
    if match.encoding == "cp1252":
        notice(f"{path} is not UTF-8, so it was read as Windows-1252. If letters look wrong, set `encoding`.")
    return str(match)
