"""How a model reads its files."""

import re

from lsmm.storage.migrations import State

# Cyrillic, kana and Chinese characters.
_BEYOND_WINDOWS_1252 = re.compile("[\u0400-\u04ff\u3040-\u9fff]")


def _from_format_2(state: State) -> State:
    """Any number of blank tag cells meant no labels, an identifier could repeat, and no decimal mark was kept.

    A file that was not Unicode was read as Windows-1252, so the model's words may be misread ones. fastText
    labels that were all numbers were read as such, from columns named labels_1 and so on.
    """
    layout = {key: value for key, value in state["layout"].items() if key != "version"}
    layout |= {"allows_blanks": True, "repeats_ids": True}
    if not _BEYOND_WINDOWS_1252.search(str([layout, state["label_names"]])):
        layout["encoding"] = "cp1252"
    if layout.get("positional", {}).get("format") == "fasttext" and layout["labels"]["columns"] != ["labels"]:
        layout["labels"] = layout["labels"] | {"by_value": True}
    return state | {"layout": layout}


STEPS = {("NamedModel", 2): _from_format_2}
