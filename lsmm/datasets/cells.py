"""What one cell means: a number, a yes or no, a date, words or nothing. Saved models rely on these rules."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

DASHES = {"-", "--", "\u2013", "\u2014"}
BLANKS = {"", *DASHES}
# "NA" and "none" can be real categories, so they count as missing only among numbers and labels.
MISSING_ANYWHERE = {"", "?", "n/a", "nan", "null", "<na>", "\\n", "#n/a", "#div/0!", "#value!", "#ref!"}
MISSING_ANYWHERE |= {"#name?", "#num!", "#null!", "#nv"}
MISSING = MISSING_ANYWHERE | DASHES | {"na", "n.a.", "none", ".", "missing", "unknown"}
MARKS = {"x", "\u00d7", "\u2713", "\u2714", "\u2714\ufe0f", "\u2705", "+"}
# Label columns know more marks. Those of one kind differ only as fonts do.
MARK_KINDS = {
    mark: kind
    for kind, marks in {
        "tick": [*"\u2713\u2714\u2705\u2611\u221a", "\u2714\ufe0f", "\u2611\ufe0f"],
        "plus": "+",
        "circle": "\u25cb\u25ef\u3007\u2b55",
        "cross": "x\u00d7\u2612",  # a yes on a form, but a no beside ticks
        "no": [*"\u2715\u2716\u2717\u2718\u274c\u274e\u2610", "\u2716\ufe0f"],
    }.items()
    for mark in marks
}
_YES = {"1", "+1", "yes", "y", "true", "t", "ja", "wahr", "oui", "vrai", "sí", "verdadero"} | MARKS
_NO = {"0", "no", "n", "false", "f", "nein", "falsch", "non", "faux", "falso"}
CURRENCIES = "$€£¥₹₩₽"

_INFINITIES = {"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
_PLAIN_SIGNS = str.maketrans("\u2212\u2013\uff0d\uff0e\uff0c\u00a0\u202f\u2009\u2019", "---.,   '")
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>[{CURRENCIES}]?) ?(?P<inner_sign>[-+]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?(?P<last_sign>-?)"
    rf" ?(?P<unit>[%{CURRENCIES}]|(?!(?:st|nd|rd|th)$)(?:°|[^\W\d_])(?:[^\W\d_]|/){{0,7}})?"
)
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|gmt|[-+]\d\d:?\d\d)?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_DATE = re.compile(
    rf"(?:{_WEEKDAY})?(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})(?:,?[ t]{_TIME})?|{_TIME}"
    rf"|{_WEEKDAY}{_MONTH}  ?\d\d? {_TIME} \d{{4}}",
    re.IGNORECASE,
)
# Thai, kana and Chinese characters, which are written without spaces.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff"
UNSPACED = re.compile(f"[{_UNSPACED}]")
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
# \w leaves out combining marks, which would cut Hebrew, Arabic and Indic words to pieces.
_WORD = re.compile(r"[\w\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff]{2,}")


class Exact(str):
    """A cell that its file stores as a number, so that no decimal convention applies to it."""

    __slots__ = ()

    @classmethod
    def of(cls, number: float) -> "Exact":
        return cls("" if number != number else repr(number).removesuffix(".0"))


class Formatted(Exact):
    """A stored number that its sheet shows in another form, as 4.1 is shown as 4.10 and 0.85 as 85%."""

    shown: str  # with any decimals that the sheet hides
    rounded: str  # without them


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma; None where that cannot be."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""

    @property
    def value(self) -> float:
        """The value with a decimal point, unless only a comma makes sense."""
        return next(value for value in (self.with_point, self.with_comma) if value is not None)


def tidy(text: str) -> str:
    """The text with one kind of line end, one spelling of each accented letter, and nothing invisible."""
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.replace("\0", "").replace("\ufeff", "").replace("\u200b", ""))


def without_surrogates(text: str) -> str:
    """Half of a surrogate pair, which JSON can spell, could not be written out again."""
    return text.encode(errors="replace").decode()


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def tag_key(text: str) -> str:
    """The form in which tags are compared: no case and no stray spaces."""
    return single_spaced(unicodedata.normalize("NFKC", text).casefold())


def key(text: str) -> str:
    """The form in which words and categories are compared: that of tags, with 1.0 as 1."""
    text = tag_key(text)
    return re.sub(r"^([-+]?\d+)[.,]0{1,2}$", r"\1", text) if text.endswith("0") else text


def name_key(name: str) -> str:
    """The form in which column names are compared: tag_news is Tag News."""
    return re.sub(r"[ _-]+", " ", key(name))


def bare_names(names: Sequence[str]) -> dict[str, int]:
    """Each label's place by its `name_key`, also without a start that all share: tag_news is also news."""
    keys = [name_key(re.sub("[./]", " ", name)) for name in names]
    first = keys[0].split(" ")[:-1] if keys else []
    starts = (" ".join([*first[:count], ""]) for count in range(len(first), 0, -1))
    start = next((start for start in starts if all(each.startswith(start) for each in keys)), "")
    bare = [each.removeprefix(start) for each in keys]
    return {form: place for forms in (bare, keys) for place, form in enumerate(forms)}


def pieces(cell: str, marks: str = "") -> list[str]:
    """What stands between separators, brackets and quotes, as `bare_names` spells it. A rough view of any tags."""
    found = re.split(rf"""[;|,\n\t\[\]{{}}<>"'\uff1b\uff0c\u3001{re.escape(marks)}]""", re.sub("[./]", " ", cell))
    return [piece for text in found if (piece := name_key(text).strip(" #"))]


def spellings(cells: Iterable[str], key: Callable[[str], str] = key) -> dict[str, str]:
    """For each key, in sorted order, its commonest spelling."""
    chosen: dict[str, str] = {}
    for cell, _ in sorted(Counter(cells).items(), key=lambda pair: (-pair[1], pair[0])):
        chosen.setdefault(key(cell), cell)
    return dict(sorted(chosen.items()))


def truth(cell: str) -> float | None:
    word = key(cell)
    return 1.0 if word in _YES else 0.0 if word in _NO else None


def are_truths(cells: Iterable[str]) -> bool:
    """Whether the cells are all yes or no. Two letters or marks for one answer, such as x and y, are categories."""
    words = {key(cell) for cell in cells}
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    marks = {MARK_KINDS[word] for word in words & MARKS}
    return words <= _YES | _NO and max(len(letters & _YES), len(letters & _NO), len(marks)) < 2


def is_punctuated(text: str, others: Container[str]) -> bool:
    """Whether the text is one of the others, given by `tag_key`, with a stray period or the like."""
    bare = text.strip(".,:!?'*")
    return bare != text and tag_key(bare) in others


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a yes or no, as a column's name seldom is."""
    return number(cell) is not None or truth(cell) is not None or cell in MARK_KINDS


def number(cell: str) -> Number | None:
    if cell and (isinstance(cell, Exact) or cell.lower() in _INFINITIES):
        return Number(float(cell), float(cell))
    text = cell.translate(_PLAIN_SIGNS).removeprefix("'")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    sign, unit = match["sign"] + match["inner_sign"] + match["last_sign"], match["unit"] or ""
    if len(sign) > 1:
        return None
    exponent = match["exponent"] or ""

    def read(digits: str) -> float | None:
        if not _WITH_POINT.fullmatch(digits) or (exponent and "," in digits):
            return None
        value = float(sign + re.sub("[, ']", "", digits) + exponent)
        return value / 100 if unit == "%" else value

    with_point, with_comma = read(match["digits"]), read(match["digits"].translate(_SWAP_MARKS))
    if with_point is None and with_comma is None:
        return None
    return Number(with_point, with_comma, match["currency"] + unit)


def words(text: str) -> list[str]:
    """Runs of two or more letters or digits, without case; pairs of characters where a script has no spaces.

    Saved models rely on this rule: it must not change.
    """
    if text.isascii():
        return _WORD.findall(text.lower())
    found: list[str] = []
    for index, piece in enumerate(_UNSPACED_RUN.split(unicodedata.normalize("NFKC", text).casefold())):
        found += [piece[i : i + 2] for i in range(max(1, len(piece) - 1))] if index % 2 else _WORD.findall(piece)
    return found
