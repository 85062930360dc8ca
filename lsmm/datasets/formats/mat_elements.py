"""A check of a MAT file's elements before SciPy reads them. It trusts their types, and a wrong one ends the process."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from lsmm.datasets.limits import Limits

_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
# By class (4 is text, 5 sparse, then the numbers): how many elements hold its shape, name and real values.
_NUMBER_ELEMENTS = {4: 3, 5: 5, **dict.fromkeys(range(6, 16), 3)}
_HEADER_BYTES, _FLAG_BYTES, _COMPLEX = 128, 16, 0x800


def check_elements(path: Path, content: bytes, limits: Limits) -> None:
    if 0 in content[:4]:  # version 4 has no elements
        return
    order, size = "<" if content[126:128] == b"IM" else ">", 0
    for kind, element in _elements(memoryview(content)[_HEADER_BYTES:], order, padding=1):
        if kind == _COMPRESSED:
            stream = zlib.decompressobj()
            _, length = struct.unpack(f"{order}II", stream.decompress(element, 8))
            limits.check(path, size=(size := size + length))
            element = memoryview(stream.decompress(stream.unconsumed_tail, length + 1))
        _check_matrix(element, order)


def _check_matrix(content: memoryview, order: str) -> None:
    (flags,) = struct.unpack_from(f"{order}I", content, 8)
    elements = list(_elements(content[_FLAG_BYTES:], order, padding=8))
    if needed := _NUMBER_ELEMENTS.get(flags & 0xFF):
        needed += bool(flags & _COMPLEX)
        if sum(kind in _NUMBER_TYPES for kind, _ in elements[:needed]) < needed:
            raise ValueError("a matrix has an element of an unknown type")
    for kind, element in elements:
        if kind == _MATRIX and element:
            _check_matrix(element, order)


def _elements(content: memoryview, order: str, padding: int) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at + 8 <= len(content):
        kind, length = struct.unpack_from(f"{order}II", content, at)
        length = 0 if kind >> 16 else length  # a short element lies within its tag
        if kind in _NUMBER_TYPES and at + 8 + length > len(content):
            raise ValueError(f"an element claims {length} bytes, which are not there")
        yield kind & 0xFFFF, content[at + 8 : at + 8 + length]
        at += 8 + length + -length % padding
