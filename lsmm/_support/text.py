"""Keeping users' text as text in a spreadsheet and on a terminal."""

import re
import unicodedata
from typing import TypeVar

Cell = TypeVar("Cell")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def spreadsheet_safe(value: Cell) -> Cell | str:
    """One cell for a CSV file: text that a spreadsheet would run as a formula gets a leading apostrophe.

    Numbers, text that is a plain number, and all other text come back unchanged.
    """
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return "'" + value if value.startswith(("\t", "\r")) or value.lstrip().startswith(tuple("=+-@")) else value


def one_line(text: str) -> str:
    """The text with composed accents, and a space for each line break or other control character."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", unicodedata.normalize("NFC", text))
