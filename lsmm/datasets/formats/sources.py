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
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from lsmm.datasets.cells import single_spaced, tidy
from lsmm.datasets.messages import notice, shown
from lsmm.datasets.options import Limits
from lsmm.errors import DataWarning, InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

FORMATS = "CSV, TSV, Excel (.xlsx), Parquet, JSON Lines, fastText, ARFF, MAT, NPZ or LIBSVM"
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]  # in order of preference
_CHUNK = 2**22


class _Compression(NamedTuple):
    magic: bytes
    open: Callable
    trial_size: int  # as many bytes of text as it unpacks in a few seconds


_COMPRESSIONS = (
    _Compression(rb"\x1f\x8b", gzip.open, 300 * 10**6),
    _Compression(rb"\xfd7zXZ", lzma.open, 80 * 10**6),
    _Compression(rb"BZh\d1AY", bz2.open, 40 * 10**6),
)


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
        limits.check(path, size=path.stat().st_size)
        try:
            content = _unpacked(path, file, limits)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path} cannot be unpacked ({error}). Copy or compress it again.") from None
    if not content:
        raise InputError(f"{path} is empty. Export or copy it again.")
    return content


def _unpacked(path: Path, file: io.BufferedReader, limits: Limits) -> bytes:
    """Unpacking up to a limit can take minutes, so after a trial the rest is judged by the start."""
    compression = next((each for each in _COMPRESSIONS if re.match(each.magic, file.peek())), None)
    stream = compression.open(file) if compression else file
    content = io.BytesIO()
    steps: list[int] = []
    while chunk := stream.read(_CHUNK):
        content.write(chunk)
        limits.check(path, size=content.tell())
        if not compression or not file.seekable():
            continue
        steps.append(file.tell() - sum(steps))
        past_trial = content.tell() - compression.trial_size
        if past_trial > 0:
            size = content.tell() + _size_of_rest(path.stat().st_size, steps)
            limits.check(path, size=size, estimated=True)
            is_text = b"\0" not in chunk
            if is_text and past_trial <= len(chunk):  # once, since counting takes long
                limits.check_text(path, content.getvalue(), scale=size / content.tell())
    return content.getvalue()


def _size_of_rest(packed_size: int, steps: list[int]) -> int:
    """The bytes still to be unpacked. `steps` holds the packed size of each chunk so far."""
    # A header may pack far better than the rows, so the latest quarter counts alone if it packs worse.
    packed_chunk = max(fmean(steps), fmean(steps[len(steps) * 3 // 4 :]))
    return int((packed_size - sum(steps)) / packed_chunk * _CHUNK)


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
        raise InputError(f"{path}, line {line}: this is not {encoding} text. Correct `encoding`.") from None
    text = tidy(text.removesuffix("\x1a"))
    start = text[:4096]
    is_binary = len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50
    if is_binary or (b"\n" in content and "\n" not in text):
        raise _not_text(path)
    return text


def _detected(path: Path, content: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, threshold=math.inf, cp_isolation=ENCODINGS, preemptive_behaviour=False)
    readings = [reading for match in matches for reading in (match, *match.submatch)]
    if not readings:
        raise _not_text(path)
    best = max(readings, key=_rank)
    if best.encoding == "cp1252" and (word := re.search(r"\w{0,20}[^\x00-\x7f]+\w{0,20}", str(best))):
        notice(
            f"{path} is not valid UTF-8, so it was read as Windows-1252, which gives {shown(word[0])}. "
            "If that looks wrong, set `encoding` or save the file again as UTF-8."
        )
    return str(best)


def _rank(reading: "CharsetMatch") -> tuple[float, int]:
    """By line ends per character. The library ranks by likeness to prose, and takes a small table for Chinese."""
    text = str(reading)
    return (text.count("\n") + text.count("\r")) / max(len(text), 1), -ENCODINGS.index(reading.encoding)


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not in a format that is read. If it is text, save it as UTF-8 or set `encoding`. "
        f"The formats are {FORMATS}."
    )
