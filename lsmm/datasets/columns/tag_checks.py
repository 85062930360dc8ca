"""Signs that the tags which were read are not those that were meant."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from lsmm.datasets.cells import MISSING, is_punctuated, key, tag_key
from lsmm.datasets.columns.labels import are_answers, are_shares
from lsmm.datasets.messages import listed, notice, shown
from lsmm.errors import InputError

_PIECE_OF_LIST = re.compile(
    r"""^[\[{][^\]}]*$ | ^[^\[{]*[\]}]$  # a bracket without its partner
    | ^"[^"]*$ | ^['"].*['"]$ | [\[{]['"] | ['"][\]}]  # quotes as a list has them
    | ^\.\.\.$  # what NumPy writes for the middle of a long one""",
    re.VERBOSE,
)
_SHEET_DATE = re.compile(r"\d{4}-\d\d-\d\d 00:00:00")
_JOINT = re.compile(r"[ /+#&:~^*\\\u00b7\u2022]")
_ODD_MARKS = re.compile(
    r"""^[(<'] | '$ | [(=]' | ["\u2018\u201c\u300c] | [\[\]{}\u3010] | >< | &[lg]t  # quotes and brackets
    | ^[^(]*\) | \([^)]*$  # a parenthesis without its partner
    | [:=]\s*(?:[01]|[01]?\.\d+|[Tt]rue|[Ff]alse)$  # a name with its value""",
    re.VERBOSE,
)
_FILLER = re.compile(r"-?(?:0+|9+)|-1")


def refuse_answers(source: str, name: str, rows: Sequence[Sequence[str]]) -> None:
    """Columns of shares, grades or answers such as Checked would give a label for each answer."""
    way_out = "If the cells do name tags, set `tag_separator` to ';'."
    if len(rows[0]) > 1 and are_shares({cell for row in rows for cell in row}):
        raise InputError(
            f"{source}: the cells of {name} are shares or probabilities, not tags. Round them to 0 and 1, and name "
            f"the columns in `labels`. {way_out}"
        )
    if are_answers(rows):
        answers = sorted({cell for row in rows for cell in row if cell})
        raise InputError(
            f"{source}: {name} hold answers ({listed(answers)}), not tags. Name them in `labels`, and say in "
            f"`label_values` which answers mean yes, no or unknown, as in {answers[0]}=yes. {way_out}"
        )


def check_padding(places: Sequence[str], tags: list[list[str]], confirmed: Callable[[str], bool]) -> None:
    """A code that fills up each row's unused places, as in 3,0,0, is no label."""
    rows = [row for row in tags if row]
    if len(set(map(len, rows))) != 1 or len(rows[0]) == 1:
        return
    repeated = {tag for row in rows if len(set(row)) < len(row) for tag, count in Counter(row).items() if count > 1}
    followed = {tag for row in rows for tag, after in pairwise(row) if after != tag}
    for tag in sorted({row[-1] for row in rows} - followed):
        place = next(place for place, row in zip(places, tags, strict=True) if tag in row)
        advice = f"If it means no tag, set `label_values` to {tag}=no, and if it is a label, to {tag}=yes."
        if confirmed(tag):
            continue
        if repeated == {tag} and followed:
            raise InputError(f"{place}: {shown(tag)} repeats at the ends of rows, as padding does. {advice}")
        if _FILLER.fullmatch(key(tag)):
            notice(f"{place}: {shown(tag)} only ever ends a row, as padding does, but was read as a label. {advice}")


def report_traces_of_gaps(places: dict[str, str]) -> None:
    """A program may write None in an unused column, and 4.0 for 4 in a column that has gaps."""
    traces = [tag for tag in places if key(tag) in MISSING or (tag.endswith(".0") and tag[:-2] in places)]
    if traces:
        notice(
            f"{places[traces[0]]}: some tags may come from gaps in their columns ({listed(traces, 3)}). Each was "
            "read as a label of its own. If that is wrong, write each tag in one way, and set `label_values` to no "
            "for a word that means no tag."
        )


def report_cut_tags(source: str, tags: list[list[str]], cells: Iterable[str], known: set[str]) -> None:
    """Forms join the chosen options with commas, even if an option holds one."""
    counts = Counter(tag for row in tags for tag in row)
    pairs = Counter(pair for row in tags for pair in pairwise(row))
    twins = [
        pair for pair, n in pairs.items() if 1 < n == counts[pair[0]] == counts[pair[1]] and known.isdisjoint(pair)
    ]
    written = "\n".join(cells)
    if cut := [whole for pair in twins if (whole := ", ".join(pair)) in written and not pair[0].isdecimal()]:
        notice(
            f"{source}: some tags only ever occur together, and may be one tag that was split at its comma "
            f"({listed(cut, 3)}). If so, list the labels in `label_names`. If not, set `tag_separator` to ','."
        )


def check_tags(places: dict[str, str], known: set[str], most_per_row: int, is_told: bool) -> None:
    """A failure to split a cell shows in the tags that it gives, however they were spelt.

    `places` has each tag with its first place. With `is_told`, the user gave the separator, so none is refused.
    """
    keys = {tag_key(tag).strip("#@") for tag in (*places, *known)}
    tags = [tag for tag in places if tag not in known]
    pieces = list(filter(_PIECE_OF_LIST.search, tags))
    if is_told:
        _report_doubtful(pieces, places)
        return
    if dates := list(filter(_SHEET_DATE.fullmatch, tags)):
        raise InputError(
            f"{places[dates[0]]}: the tag {shown(dates[0])} is a date, which a spreadsheet may have made of a code "
            "such as 3-1. Format the column as text and type it again or, if it is right, set `tag_separator`."
        )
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
    if most_per_row > 1:  # where a separator is in use, a hyphen joins the words of one tag
        joined = [tag for tag in joined if not re.fullmatch(r"[\w.-]+", tag)]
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
