"""How large a file may be. A reader checks each size as soon as it is known, or merely claimed."""

from dataclasses import dataclass

from lsmm.errors import TooLargeError


@dataclass(frozen=True)
class Limits:
    max_megabytes: int = 1000
    max_rows: int = 10_000_000
    max_columns: int = 2_000_000
    max_cells: int = 500_000_000

    def check(self, source: object, *, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
        """`size` is in bytes. Rows and columns are not multiplied here, since sparse data has fewer cells."""
        for count, noun, option in (
            (-(-size // 10**6), "MB or more when unpacked", "max_megabytes"),
            (rows, "rows or lines", "max_rows"),
            (columns, "columns", "max_columns"),
            (cells, "cells", "max_cells"),
        ):
            if count > (limit := getattr(self, option)):
                raise TooLargeError(
                    f"{source} would take {count:,} {noun}, and the limit is {limit:,}. "
                    f"If that is right and the memory is there, raise `{option}`."
                )

    def check_dense(self, source: object, rows: int, columns: int) -> None:
        self.check(source, rows=rows, columns=columns, cells=rows * columns)
