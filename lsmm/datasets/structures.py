"""A parser for cells that hold a list or an object, as JSON, Python, NumPy, R or a database writes it."""

import json
import re
from typing import TypeAlias

# Numbers stay text, as they were written.
Value: TypeAlias = "str | bool | list[Value] | dict[str, Value] | None"

DEEPEST = 50  # so that code which walks a value can recurse
_CALL = r"(?:c|character|(?i:(?:np\.|numpy\.)?\w*array|(?:frozen)?set|list|tuple|tensor|index)|np\.\w+|dict_keys)"
_OPENING = re.compile(rf"\s*(?:{_CALL}?([\[(])|(\{{))")
_STRING = re.compile(r"""\s*[ub]?(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)")""", re.DOTALL)
_WORD = re.compile(r"\s*([^\s,;|'\"()\[\]{}](?:[^,;|()\[\]{}]|\([^()]*+\))*+)")
_GAP = re.compile(r"[\s,;|]*")
_COLON = re.compile(r"\s*(?::|=>)")
_NUMBERS = re.compile(r"(?:(?:[-+]?\.?\d[\d.]*+(?:e[-+]?\d+)?|nan|true|false|\.\.\.)(?:\s+|$))++", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
_CLOSING = {"[": "]", "(": ")", "{": "}"}
_CONSTANTS = {"True": True, "true": True, "False": False, "false": False}
_NOTHING = {"None", "null", "NULL", "nan"}


def parse(cell: str) -> list[Value] | dict[str, Value] | None:
    """The list or object that the whole cell spells, or None if it is plain text."""
    is_remark = re.fullmatch(r"\([^,'\"]+\)", cell)
    if is_remark or not (_OPENING.match(cell) or _STRING.match(cell)):
        return None
    try:
        found = _outermost(cell)
    except (ValueError, RecursionError):
        return None
    if depth(found) > DEEPEST:
        return None
    if isinstance(found, list) and len(found) == 1:
        if isinstance(found[0], list | dict):
            return found[0]
        # A list that was saved as JSON twice is a string that holds it.
        return (parse(found[0]) or found) if isinstance(found[0], str) else None
    return found


def _outermost(cell: str) -> list[Value] | dict[str, Value]:
    """The values that stand outside any bracket: one in ["a", "b"], and two in 'a', 'b'."""
    try:
        return [json.loads(cell, parse_float=str, parse_int=str, parse_constant=lambda _: None)]
    except ValueError:
        return _items(cell, 0, closing="")[0]


def depth(value: object) -> int:
    """How deeply lists and objects are nested, found without recursion."""
    level, count = [value], 0
    while level := [each for each in level if isinstance(each, list | dict)]:
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
        count += 1
    return count


def _items(text: str, at: int, closing: str) -> tuple[list[Value] | dict[str, Value], int]:
    """The items from `at` to the closing bracket, and the position after it. Outside brackets, none is bare."""
    items: list[Value] = []
    fields: dict[str, Value] = {}
    while True:
        at = _GAP.match(text, at).end()  # type: ignore[union-attr]
        if text[at : at + 1] == closing:
            if items and fields:
                raise ValueError
            return fields or items, at + 1
        if closing and not (_OPENING.match(text, at) or _STRING.match(text, at)) and (word := _WORD.match(text, at)):
            at = word.end()
            if not word[1].startswith(("dtype=", "device=")):
                items += map(_bare, word[1].split() if _NUMBERS.fullmatch(word[1]) else [word[1]])
            continue
        value, at = _value(text, at, bare=False)
        if closing and isinstance(value, str) and (colon := _COLON.match(text, at)):
            fields[value], at = _value(text, colon.end(), bare=True)
        else:
            items.append(value)


def _value(text: str, at: int, bare: bool) -> tuple[Value, int]:
    if opening := _OPENING.match(text, at):
        items, at = _items(text, opening.end(), _CLOSING[opening[1] or opening[2]])
        call = opening[0].strip()[:-1]
        if call == "character":  # R's empty vector, character(0)
            return [], at
        if isinstance(items, list) and len(items) == 1 and call:
            is_wrapper = isinstance(items[0], list) or call.startswith("np.")  # array([1, 0]), np.int64(1)
            return items[0] if is_wrapper else items, at
        return items, at
    if string := _STRING.match(text, at):
        return _ESCAPE.sub(_unescaped, string[1] or string[2] or ""), string.end()
    if bare and (word := _WORD.match(text, at)):
        return _bare(word[1]), word.end()
    raise ValueError


def _bare(word: str) -> Value:
    word = word.strip()
    return None if word in _NOTHING else _CONSTANTS.get(word, word)


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return {"n": "\n", "r": "\n", "t": "\t", "'": "'", '"': '"', "\\": "\\"}.get(code, escape[0])
