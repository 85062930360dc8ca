"""The one check on tags, however they were spelt: a failure to split a cell shows in the tags that it gives."""

import re

from lsmm.datasets.cells import is_punctuated, tag_key
from lsmm.datasets.messages import listed, notice, shown
from lsmm.errors import InputError

_PIECE_OF_LIST = re.compile(
    r"""^[\[{][^\]}]*$ | ^[^\[{]*[\]}]$  # a bracket without its partner
    | ^"[^"]*$ | ^['"].*['"]$ | [\[{]['"] | ['"][\]}]  # quotes as a list has them
    | ^\.\.\.$  # what NumPy writes for the middle of a long one""",
    re.VERBOSE,
)
_JOINT = re.compile(r"[ /+#&:~^*\\\u00b7\u2022]")
_ODD_MARKS = re.compile(
    r"""^[(<'] | '$ | [(=]' | ["\u2018\u201c\u300c] | [\[\]{}\u3010] | >< | &[lg]t  # quotes and brackets
    | ^[^(]*\) | \([^)]*$  # a parenthesis without its partner
    | [:=]\s*(?:[01]|[01]?\.\d+|[Tt]rue|[Ff]alse)$  # a name with its value""",
    re.VERBOSE,
)


def check_tags(places: dict[str, str], known: set[str], most_per_row: int, is_told: bool) -> None:
    """`places` has each tag with its first place. With `is_told`, the user gave the separator, so none is refused."""
    keys = {tag_key(tag).strip("#@") for tag in (*places, *known)}
    tags = [tag for tag in places if tag not in known]
    pieces = list(filter(_PIECE_OF_LIST.search, tags))
    if is_told:
        _report_doubtful(pieces, places)
        return
    if pieces:
        raise InputError(
            f"{places[pieces[0]]}: the tag {shown(pieces[0])} has stray brackets or quotes, like a piece of a list. "
            "Mend the cell or, if they belong to the tag, set `tag_separator`."
        )
    joined = [tag for tag in tags if _is_joined(tag, keys)]
    if most_per_row == 1 and sum("." not in tag for tag in joined) > 1:
        raise InputError(
            f"{places[joined[0]]}: no row has two tags, and some look like others joined ({listed(joined, 3)}). "
            "Set `tag_separator` to the mark between them, or to ';' if each is one tag."
        )
    marked = [tag for tag in tags if _ODD_MARKS.search(tag) or is_punctuated(tag, keys)]
    unsplit = [tag for tag in tags if most_per_row == 1 and _JOINT.search(tag)]
    _report_doubtful(joined or marked or unsplit, places)


def _report_doubtful(tags: list[str], places: dict[str, str]) -> None:
    if tags:
        notice(
            f"{places[tags[0]]}: some tags may be lists, or hold stray marks ({listed(tags, 3)}). "
            "If so, mend them or set `tag_separator` to the mark between tags."
        )


def _is_joined(tag: str, keys: set[str]) -> bool:
    for joint in set(re.findall(r" (?:and|AND) |[\W_]+", tag)):
        pieces = {tag_key(piece).strip("#@") for piece in tag.split(joint)} - {""}
        if len(pieces) > 1 and pieces <= keys:
            return True
    return False
