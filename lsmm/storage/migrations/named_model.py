"""The model of `lsmm fit`: how it reads its files, its preparation, and the nearest-neighbour classifiers."""

import re
from collections import Counter

import numpy as np
from scipy import sparse

from lsmm.storage.migrations import Instance, State

# Cyrillic, kana and Chinese characters.
_BEYOND_WINDOWS_1252 = re.compile("[\u0400-\u04ff\u3040-\u9fff]")


def layout_from_format_2(state: State) -> State:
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


def layout_from_format_3(state: State) -> State:
    """A number in a sheet was the tag that its format showed, even if that hid some of its decimals."""
    layout = state["layout"]
    if "labels" not in layout:
        return state
    return state | {"layout": layout | {"labels": layout["labels"] | {"rounded": True}}}


def _preparation_from_format_1(state: State) -> State:
    """It knew only words, and only dense results."""
    fitted = {"terms_": [], "stays_sparse_": False} if "n_features_in_" in state else {}
    return state | {"keep_sparse": False, "rich_text": False} | fitted


def _preparation_from_format_2(state: State) -> State:
    """It knew no embeddings, and took any value of `standardize` as yes or no."""
    fitted = {"embedding_mean_": np.empty(0)} if "n_features_in_" in state else {}
    return state | {"standardize": bool(state["standardize"]), "embedding_weight": 1.0} | fitted


def _preparation_from_format_3(state: State) -> State:
    """A text was blank unless it had a known word, whatever that was."""
    return state | {"stop_words_": None} if "n_features_in_" in state else state


def _from_format_1(state: State) -> State:
    """It held no cross-validated scores, and its classifier decided."""
    return state | {"cross_validation": None, "threshold": None, "fitted_thresholds": None}


def scores_from_format_2(state: State) -> State:
    """It kept no groups, and left a row without a known word to its classifier.

    Its cross-validation parted copies, so it is no ground for a new rule where rows repeat. The scores of those rows
    are dropped, and all if they are most, so that the classifier holds its rows out anew.
    """
    if (scored := state["cross_validation"]) and (rows := _training_rows(state)):
        counts = Counter(rows)
        kept = np.array([counts[rows[row]] == 1 for row in scored["rows"]])
        scored = {name: values[kept] for name, values in scored.items()} if kept.mean() > 0.5 else None
    return (
        state | {"cross_validation": scored} | dict.fromkeys(["groups", "blank", "frequencies", "encoder", "matcher"])
    )


def _training_rows(state: State) -> list[object]:
    """Something for each row that its copies share, as far as the file tells."""
    classifier = state["classifier"]
    while classifier.name == "sklearn.Pipeline":
        classifier = classifier.state["steps"][-1][1]
    X = classifier.state.get("X_train_")
    if voters := classifier.state.get("voters"):
        X = sparse.hstack([sparse.csr_array(voters["rows"]["dense"]), voters["rows"]["rest"]], "csr")
    if X is None:
        return [row if text.endswith("...") else text for row, text in enumerate(state["excerpts"] or [])]
    if isinstance(X, np.ndarray):
        return [hash(row.tobytes()) for row in X]
    cells = zip(np.split(X.indices, X.indptr[1:-1]), np.split(X.data, X.indptr[1:-1]), strict=True)
    return [hash(columns.tobytes() + values.tobytes()) for columns, values in cells]


def _from_format_3(state: State) -> State:
    """It had one rule for all labels, and kept no word of its origin. Nobody chose micro_f1, as far as it tells."""
    state = dict(state)
    threshold, thresholds, scored = (state.pop(key) for key in ("threshold", "fitted_thresholds", "cross_validation"))
    rule = {
        "threshold": threshold,
        "label_thresholds": {},
        "thresholds": np.full(len(state["label_names"]), np.nan) if thresholds is None else thresholds,
        "is_default": threshold == "micro_f1" or (threshold is None and not _has_own_rule(state["classifier"])),
    }
    training = {key: state.pop(key) for key in ("ids", "excerpts", "groups", "blank")}
    training |= {"numbers": state.pop("row_numbers")} | dict.fromkeys(["fingerprints", "parted", "doubt", "unfamiliar"])
    training["gist"] = None
    record = scored and scored | dict.fromkeys(["groups", "blank", "unfamiliar", "fingerprints"])
    encoder = state["encoder"] and state["encoder"] | {"text_prompt": None, "name_prompt": None}
    return (
        state
        | {"encoder": encoder, "rule": rule, "training": training, "record": record}
        | dict.fromkeys(["familiarity", "origin"])
    )


def _has_own_rule(classifier: Instance) -> bool:
    """Whether a user gave AutoLSMM a rule as a setting."""
    return classifier.name == "AutoLSMM" and classifier.state["threshold"] != "hamming_loss"


def _without_groups(state: State) -> State:
    return state | {"groups_": None} if "X_train_" in state else state


STEPS = {
    ("NamedModel", 1): _from_format_1,
    ("NamedModel", 2): lambda state: scores_from_format_2(layout_from_format_2(state)),
    ("NamedModel", 3): lambda state: _from_format_3(layout_from_format_3(state)),
    ("FeaturePreparation", 1): _preparation_from_format_1,
    ("FeaturePreparation", 2): _preparation_from_format_2,
    ("FeaturePreparation", 3): _preparation_from_format_3,
    **{(name, 2): _without_groups for name in ("BRKNN", "MLKNN", "SoftKNN")},
}
