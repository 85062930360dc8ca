"""Which reader a file goes to, by its content and its name. A format's libraries load only when it is read."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from lsmm.datasets.cells import name_key
from lsmm.datasets.formats.arff import read_arff
from lsmm.datasets.formats.delimited import read_delimited
from lsmm.datasets.formats.grid import NUMBERED_NAME
from lsmm.datasets.formats.lines import FASTTEXT_LABEL, read_fasttext, read_json_lines
from lsmm.datasets.formats.sources import FORMATS, decode, parsing, read_bytes
from lsmm.datasets.table import CellTable, Request
from lsmm.errors import InputError

_ARFF_START = re.compile(r"(?:\s*+%.*\n)*+\s*@relation\s", re.IGNORECASE)
_JSON_LINE = re.compile(r'\s*+\{ *".*\} *(?:\n|$)')
_JSON_OR_MARKUP = re.compile(r'\s*+(?:\[\s*)?\{\s*"|\s*+<(?:\?xml|!doctype|html|table)', re.IGNORECASE)
_LIBSVM_ROW = re.compile(r"[-+\d,. ]*(?:(?:^|\s)\s*+(?:\d+|qid):[-+.\w]+)+\s*(?:#.*)?")


def read_file(path: Path, request: Request) -> CellTable:
    limits = request.options.limits
    content = read_bytes(path, limits)
    suffix = Path(re.sub(r"(\.gz|\.bz2|\.xz)+$", "", path.name.lower())).suffix
    if content.startswith(b"PK\x03\x04"):
        return _read_zipped(path, content, request)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
    if content.startswith(b"PAR1\x15") or suffix == ".parquet":
        from lsmm.datasets.formats.parquet import read_parquet

        return read_parquet(path, content, request)
    if re.match(rb"MATLAB \d\.\d MAT", content) or suffix == ".mat":
        from lsmm.datasets.formats.matrices import mat_variables, read_matrices

        return read_matrices(path, mat_variables(path, content, limits), request)
    if content.startswith(b"\x93NUMPY"):
        from lsmm.datasets.formats.matrices import npy_variables, read_matrices

        return read_matrices(path, npy_variables(path, content, limits), request)
    limits.check_text(path, content)
    text, encoding = decode(path, content, request.options.encoding, request.encoding)
    return replace(_read_text(path, suffix, text, request), encoding=encoding)


def _read_zipped(path: Path, content: bytes, request: Request) -> CellTable:
    with parsing(path, "an Excel or NPZ file"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    request.options.limits.check(path, size=sum(member.file_size for member in archive.infolist()))
    if "xl/workbook.xml" in archive.namelist():
        from lsmm.datasets.formats.excel import read_excel

        return read_excel(path, content, request)
    if any(member.endswith(".npy") for member in archive.namelist()):
        from lsmm.datasets.formats.matrices import npz_variables, read_matrices

        return read_matrices(path, npz_variables(path, content, request.options.limits), request)
    raise InputError(f"{path} is an archive or a kind of workbook that is not read. Use {FORMATS}.")


def _read_text(path: Path, suffix: str, text: str, request: Request) -> CellTable:
    if not text or text.isspace():
        raise InputError(f"{path} is empty. Export or copy it again.")
    if suffix == ".arff" or _ARFF_START.match(text):
        return read_arff(path, text, request)
    if _is_libsvm(suffix, text):
        from lsmm.datasets.formats.libsvm import read_libsvm

        return read_libsvm(path, text, request)
    if suffix in (".jsonl", ".ndjson") or _JSON_LINE.match(text):
        return read_json_lines(path, text, request)
    if _JSON_OR_MARKUP.match(text):
        raise InputError(f"{path} holds JSON that is not an object per line, XML or a web page. Use {FORMATS}.")
    if _is_fasttext(suffix, text, request):
        return read_fasttext(path, text)
    return read_delimited(str(path), text, request)


def _is_libsvm(suffix: str, text: str) -> bool:
    lines = (line for line in text.split("\n", 50)[:50] if not line.startswith("#"))
    first = next((line for line in lines if re.search(r"[^\d\s,.]", line)), "")
    return suffix in (".svm", ".libsvm", ".svmlight") or bool(_LIBSVM_ROW.fullmatch(first))


def _is_fasttext(suffix: str, text: str, request: Request) -> bool:
    """Whether lines have labels, or are bare texts for a model. A table names its columns, or is asked for them."""
    lines = text[:100_000].lstrip().split("\n", 50)[:50]
    header = {name_key(cell.strip('" ')) for cell in re.split("[\t;,|]", lines[0])}
    options = request.options
    if options.labels != [] or options.header_row or any(map(NUMBERED_NAME.fullmatch, request.wanted)):
        return False
    if options.header_row is None and request.wanted & header:
        return False
    if suffix in (".csv", ".tsv"):
        return bool(FASTTEXT_LABEL.search(lines[0]))
    return request.takes_lines or any(map(FASTTEXT_LABEL.search, lines))
