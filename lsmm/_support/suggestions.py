"""The way out of a misspelt name. It is apart from the registry, so that a new method refits no other."""

from collections.abc import Collection
from difflib import get_close_matches


def suggestion(name: str, known: Collection[str]) -> str:
    """The end of a message about an unknown name."""
    by_lower_case = {str(each).lower(): each for each in known}
    close = get_close_matches(str(name).lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[close[0]]!r}?" if close else f"Choose from {', '.join(known)}."
