"""From a path to bytes, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from chardet import detect

from lsmm.datasets.cells import single_spaced, tidy
from lsmm.datasets.messages import notice, shown
from lsmm.datasets.options import Limits
from lsmm.errors import DataWarning, InputError

FORMATS = "CSV, TSV, Excel (.xlsx), Parquet, JSON, JSON Lines, fastText, ARFF, MAT, NPY, NPZ or LIBSVM"
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932"]
_OPENERS: dict[bytes, Callable] = {rb"\x1f\x8b": gzip.open, rb"\xfd7zXZ": lzma.open, rb"BZh\d1AY": bz2.open}
_CHUNK = 2**22
_BLOCK = 2**19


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
            return unpacked_bytes(path, file, limits)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path} cannot be unpacked ({error}). Copy or compress it again.") from None


def unpacked_bytes(path: Path, file: io.BufferedReader, limits: Limits) -> bytes:
    """All that is left in the open file, unpacked if it is compressed."""
    stream = next((opener(file) for magic, opener in _OPENERS.items() if re.match(magic, file.peek(8))), file)
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk)
        limits.check(path, size=content.tell())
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


@dataclass(frozen=True)
class Text:
    """A file's text, decoded a block at a time: as one string, it takes four bytes a letter if it has one emoji."""

    content: bytes
    encoding: str
    blanked: frozenset[int] = frozenset()  # the numbers of lines that are given as empty

    def blocks(self) -> Iterator[str]:
        """Runs of whole lines, with none blanked."""
        stream = io.TextIOWrapper(io.BytesIO(self.content), self.encoding, newline="\n")
        while block := stream.read(_BLOCK) + stream.readline():
            yield tidy(block.removesuffix("\x1a"))

    def lines(self) -> Iterator[str]:
        """Each line with its end."""
        lines = chain.from_iterable(map(io.StringIO, self.blocks()))
        return ("\n" if n in self.blanked else line for n, line in enumerate(lines, 1)) if self.blanked else lines

    def start(self) -> str:
        """The first lines that are not empty, enough to tell the format by, and the empty ones among them."""
        lines, size = [], 0
        for line in self.lines():
            lines.append(line)
            size += len(line.strip())
            if size > _BLOCK:
                break
        return "".join(lines)

    def whole(self) -> str:
        return "".join(self.lines() if self.blanked else self.blocks())

    def without(self, lines: Iterable[int]) -> "Text":
        return replace(self, blanked=self.blanked.union(lines))


def decode(path: Path, content: bytes, given: str | None, expected: str | None = None) -> tuple[str, str | None]:
    """As `open_text`, with the text as one string."""
    text, encoding = open_text(path, content, given, expected)
    return text.whole(), encoding


def open_text(path: Path, content: bytes, given: str | None, expected: str | None = None) -> tuple[Text, str | None]:
    """The text, and its encoding if that is not Unicode. `expected` is the only other encoding to consider."""
    candidates = _UNICODE + ([expected] if expected else _CODE_PAGES)
    try:
        # The library has no answer for text with control characters.
        encoding = given or detect(content, max_bytes=len(content), include_encodings=candidates)["encoding"] or "utf-8"
        text = Text(content, encoding)
        samples = [_sample(block) for block in text.blocks() if not block.isascii()]
    except UnicodeError:
        raise InputError(
            f"{path}, line {_undecoded_line(content, encoding)}: this is not {encoding} text. Save it as UTF-8, or "
            f"set `encoding` to the right one. The formats that are read are {FORMATS}."
        ) from None
    except (LookupError, ValueError):
        raise InputError(f"`encoding` is {given or expected!r}, which is not known. Try cp1251 or shift_jis.") from None
    if codecs.lookup(encoding).name.startswith("utf") or not samples:
        return text, None
    if not (given or expected):
        notice(
            f"{path} is not UTF-8, so it was read as {encoding}, which gives {shown(samples[0])}. "
            "If that looks wrong, set `encoding`."
        )
    return text, codecs.lookup(encoding).name


def _sample(text: str) -> str:
    """The surroundings of the first character beyond ASCII."""
    at = next(re.finditer(r"[^\x00-\x7f]", text)).start()
    return text[max(0, at - 10) : at + 20]


def _undecoded_line(content: bytes, encoding: str) -> int:
    try:
        content.decode(encoding)
    except UnicodeError as error:
        return content.count(b"\n", 0, getattr(error, "start", 0)) + 1
    return 1
