"""The list of a study's figures. The page reads it, and so needs no matplotlib."""

import json
from pathlib import Path

from lsmm._support.files import PathLike, write_text
from lsmm.errors import InputError
from lsmm.reporting.page import Picture

FILE_NAME = "captions.json"
FORMAT_VERSION = 1


def write_captions(folder: PathLike, captions: dict[str, str]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, "captions": captions}, indent=2, ensure_ascii=False)
    write_text(Path(folder) / FILE_NAME, text + "\n")


def read_pictures(folder: PathLike) -> dict[str, Picture]:
    path = Path(folder) / FILE_NAME
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored["format_version"] != FORMAT_VERSION:
        raise InputError(f"{path} comes from another version of lsmm. Delete its folder to draw the figures again.")
    return {name: Picture(Path(folder) / f"{name}.png", caption) for name, caption in stored["captions"].items()}
