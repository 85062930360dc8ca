"""Taking out of a report or a supplement the paths that would name its author or their machine."""

import re
from pathlib import Path, PureWindowsPath
from typing import TypeVar, cast

from lsmm._support.files import REFERENCE

Value = TypeVar("Value")

# From the root, a drive, a home, a server or a parent folder. A bare "/" is no path: it can separate tags.
_LEAVES_THE_FOLDER = re.compile(r"(file:|[A-Za-z]:|~[^/\\]*|(\.[/\\])?\.\.)?[/\\]+[^/\\]")
_HOME = r"(?:[A-Za-z]:)?[/\\]+(?:home|Users)[/\\]+[^/\\\s\"']+"
_NAME_GOES_ON = r"(?![\w.-])"


def without_paths(value: Value) -> Value:
    """A value of JSON in which each path that leads out of the working folder is cut down to its last part."""
    if isinstance(value, dict):
        return cast(Value, {without_paths(key): without_paths(item) for key, item in value.items()})
    if isinstance(value, list):
        return cast(Value, [without_paths(item) for item in value])
    if value == str(REFERENCE):  # the copy that ships with the package, which a config finds under this name
        return cast(Value, "results/reference")
    if isinstance(value, str) and _LEAVES_THE_FOLDER.match(value):
        # Windows' rules take both kinds of slash. The last part of a home is its user's name.
        is_home = re.fullmatch(rf"{_HOME}[/\\]*", value) or Path(value) == Path.home()
        return cast(Value, "~" if is_home else PureWindowsPath(value.rstrip("/\\")).name)
    return value


def without_own_folders(text: str) -> str:
    """Source code with . for the working folder and ~ for a home folder."""
    for folder, short in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder.name:
            text = re.sub(rf"(?<![\w.]){re.escape(str(folder))}{_NAME_GOES_ON}", short, text)
    return re.sub(rf"(?<![\w.]){_HOME}", "~", text)
