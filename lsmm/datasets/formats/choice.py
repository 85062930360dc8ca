"""Which reader a file goes to, by its content and its name. A format's libraries load only when it is read."""

import re
from dataclasses import replace
from pathlib import Path

from lsmm.datasets.cells import name_key
from lsmm.datasets.formats.archives import format_suffix, only_table, open_archive
from lsmm.datasets.formats.arff import read_arff
from lsmm.datasets.formats.delimited import read_delimited
from lsmm.datasets.formats.grid import NUMBERED_NAME
from lsmm.datasets.formats.lines import FASTTEXT_LABEL, read_fasttext, read_json_array, read_json_lines
from lsmm.datasets.formats.sources import FORMATS, Text, open_text, read_bytes
from lsmm.datasets.table import CellTable, Request
from lsmm.errors import InputError

_ARFF_START = re.compile(r"(?:\s*+%.*\n)*+\s*@relation\s", re.IGNORECASE)
_JSON_LINE = re.compile(r'\s*+\{ *".*\} *(?:\n|$)')
_JSON_ARRAY = r'\s*+\[\s*+(?:\{\s*+["}]|\]\s*$)'
_JSON_OR_MARKUP = re.compile(r'\s*+\{\s*"|\s*+<(?:\?xml|!doctype|html|table)', re.IGNORECASE)
_LIBSVM_ROW = re.compile(r"[-+\d,. ]*(?:(?:^|\s)\s*+(?:\d+|qid):[-+.\w]+)+\s*(?:#.*)?")


def read_file(path: Path, request: Request) -> CellTable:
    content = read_bytes(path, request.options.limits)
    return _read_content(path, format_suffix(path.name), content, request, is_archived=False)


def _read_content(path: Path, suffix: str, content: bytes, request: Request, is_archived: bool) -> CellTable:
    limits = request.options.limits
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _read_zipped(path, content, request, is_archived)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
    if content[257:263] in (b"ustar\0", b"ustar ") and b"\0" in content[:100]:
        raise InputError(f"{path} is a tar archive. Unpack it, and name the files to read.")
    if content.startswith(b"PAR1\x15") or suffix == ".parquet":
        from lsmm.datasets.formats.parquet import read_parquet

        return read_parquet(path, content, request)
    if re.match(rb"MATLAB \d\.\d MAT", content) or suffix == ".mat":
        from lsmm.datasets.formats.matrices import mat_variables, read_matrices

        return read_matrices(path, mat_variables(path, content, limits), request)
    if content.startswith(b"\x93NUMPY"):
        from lsmm.datasets.formats.matrices import npy_variables, read_matrices

        return read_matrices(path, npy_variables(path, content, limits), request)
    if re.match(rb"(?:\xef\xbb\xbf)?" + _JSON_ARRAY.encode(), content):  # its lines are no rows
        limits.check(path, cells=content.count(b'":'))
    else:
        limits.check_text(path, content)
    text, encoding = open_text(path, content, request.options.encoding, request.encoding)
    return replace(_read_text(path, suffix, text, request), encoding=encoding)


def _read_zipped(path: Path, content: bytes, request: Request, is_archived: bool) -> CellTable:
    limits = request.options.limits
    archive = open_archive(path, content)
    size = sum(member.file_size for member in archive.infolist())
    if "xl/workbook.xml" in archive.namelist():
        from lsmm.datasets.formats.excel import read_excel

        limits.check(path, size=size)
        return read_excel(path, content, request)
    if any(member.endswith(".npy") for member in archive.namelist()):
        from lsmm.datasets.formats.matrices import npz_variables, read_matrices

        limits.check(path, size=size)
        return read_matrices(path, npz_variables(path, content, limits), request)
    if is_archived:
        raise InputError(f"{path} holds another archive, or a kind of workbook that is not read. Unpack it first.")
    name, table = only_table(path, archive, limits)
    return _read_content(path, format_suffix(name), table, request, is_archived=True)


def _read_text(path: Path, suffix: str, text: Text, request: Request) -> CellTable:
    kept = text.without(request.options.skip_rows)
    start = kept.start()
    if not start.strip():
        if text.start().strip():
            raise InputError(f"{path}: `skip_rows` leaves no line. Name fewer.")
        raise InputError(f"{path} is empty. Export or copy it again.")
    if suffix == ".arff" or _ARFF_START.match(start):
        return read_arff(path, kept.whole(), request)
    if _is_libsvm(suffix, start):
        from lsmm.datasets.formats.libsvm import read_libsvm

        return read_libsvm(path, kept.whole(), request)
    if re.match(_JSON_ARRAY, start):
        return read_json_array(path, text.whole(), request)
    if suffix in (".jsonl", ".ndjson") or _JSON_LINE.match(start):
        return read_json_lines(path, kept, request)
    if _JSON_OR_MARKUP.match(start):
        raise InputError(
            f"{path} holds XML, a web page, or JSON that is neither an array of objects nor an object per line. "
            f"Use {FORMATS}."
        )
    if suffix == ".json" and re.search(r"^ *[\[{]", start, re.MULTILINE):  # so that the refusal is about JSON
        return read_json_array(path, text.whole(), request)
    if _is_fasttext(suffix, start, request):
        return read_fasttext(path, kept)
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
