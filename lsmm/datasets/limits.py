"""How large a file may be. A reader checks each size as soon as it is known, or merely claimed."""

from collections.abc import Iterator
from dataclasses import dataclass

from lsmm.errors import TooLargeError

# Counting bytes overstates a file's size, which matters only where a limit is set this low.
_COUNTED_EXACTLY = 100_000
_SEPARATORS = (b",", b"\t", b";", b"|", b":")


@dataclass(frozen=True)
class Limits:
    max_megabytes: int = 800
    max_rows: int = 10_000_000
    max_columns: int = 2_000_000
    max_cells: int = 500_000_000

    def check(
        self, source: object, *, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0, estimated: bool = False
    ) -> None:
        """`size` is in bytes. Rows and columns are not multiplied here, since sparse data has fewer cells."""
        for count, noun, option in (
            ((size + 999_999) // 10**6, "MB or more when unpacked", "max_megabytes"),
            (rows, "rows or lines", "max_rows"),
            (columns, "columns", "max_columns"),
            (cells, "cells", "max_cells"),
        ):
            limit = getattr(self, option)
            if count > limit and estimated:
                raise TooLargeError(
                    f"{source} would take about {count} {noun}, and the limit is {limit}. This is an estimate from "
                    f"the start of the file. If it is too high, or the memory is there, raise `{option}`."
                )
            if count > limit:
                raise TooLargeError(
                    f"{source} would take {count} {noun}, and the limit is {limit}. "
                    f"If that is right and the memory is there, raise `{option}`."
                )

    def check_dense(self, source: object, rows: int, columns: int) -> None:
        self.check(source, rows=rows, columns=columns, cells=rows * columns)

    def check_text(self, source: object, content: bytes, scale: float = 1) -> None:
        """Judge a text file by its line ends and separators, before it is decoded. It is `scale` times the content."""
        line_end = b"\n" if b"\n" in content else b"\r"
        if (rows := int(scale * content.count(line_end))) > _COUNTED_EXACTLY:
            self.check(source, rows=rows, estimated=scale > 1)
        marks = [mark for mark in _SEPARATORS if mark in content]
        for start, end in _long_lines(content, line_end, max(self.max_columns, _COUNTED_EXACTLY)):
            for mark in marks:
                self.check(source, columns=content.count(mark, start, end) + 1)
        if scale * len(content) > max(self.max_cells, _COUNTED_EXACTLY):
            for mark in marks:
                self.check(source, cells=int(scale * content.count(mark)), estimated=scale > 1)


def _long_lines(content: bytes, line_end: bytes, length: int) -> Iterator[tuple[int, int]]:
    """The start and end of each line of at least `length` bytes. It leaps over the short ones."""
    start = 0
    while start + length <= len(content):
        end = content.rfind(line_end, start, start + length)
        if end < 0:
            end = content.find(line_end, start)
            end = len(content) if end < 0 else end
            yield start, end
        start = end + 1
