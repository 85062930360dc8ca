"""Migrations of the metric learners, and of the scalings and scaled rows that VoteLSMM and AutoLSMM hold."""

import numpy as np
from scipy import sparse

from lsmm.storage.migrations import State, renamed


def _lsmm_from_format_2(state: State) -> State:
    """A rank of None meant "full", and only a partition into clusters had their centres."""
    state = renamed(state, centres="_centres_", rows_digest="_rows_")
    if state["n_components"] is None:
        state["n_components"] = "full"
    if "n_features_in_" in state and state["partition"] == "semantic":
        state |= {"centres": None, "rows_digest": None}
    return state


def _scaling(old: State, dense_columns: np.ndarray) -> State:
    new = {key: value for key, value in old.items() if key != "sparse"}
    return new | {"dense_columns": dense_columns if old["sparse"] else None}


def _split_rows(old: State) -> State:
    """Format 2 held the matrix `values - outer(shift, centre)`, or dense values that were centred already."""
    values, (n_rows, width) = old["values"], old["values"].shape
    if isinstance(values, np.ndarray):
        columns, dense, rest = np.arange(width), values, sparse.csr_array(values.shape, dtype=values.dtype)
        shift, centre = np.zeros(n_rows, values.dtype), np.zeros(width, values.dtype)
    else:
        used, counts = np.unique(values.indices, return_counts=True)
        columns, shift, centre, rest = used[counts > 0.2 * n_rows], old["shift"], old["centre"].copy(), values.copy()
        dense = values[:, columns].toarray() - np.outer(shift, centre[columns])
        rest.data[np.isin(rest.indices, columns)] = centre[columns] = 0
        rest.eliminate_zeros()
    return {"dense_columns": columns, "dense": dense, "rest": rest, "shift": shift, "centre": centre}


def _auto_from_format_2(state: State) -> State:
    if "voters" not in state:
        return state
    rows = _split_rows(state["voters"]["rows"])
    scaling = _scaling(state["scaling"], rows["dense_columns"])
    return state | {"scaling": scaling, "voters": state["voters"] | {"rows": rows}}


def _vote_from_format_2(state: State) -> State:
    """It scaled the features, kept some columns, subtracted a centre from those, and only then took unit length."""
    if "scaling_" not in state:
        return state
    old = state["scaling_"]
    is_centred = old["centre"] != 0
    centred = old["columns"][is_centred]
    scaling: State = _scaling(old["features"], centred) | {"unit_length": old["unit_length"], "shortest": 0.0}
    if scaling["dense_columns"] is not None:
        scaling["mean"] = np.zeros_like(scaling["mean"])
        scaling["mean"][centred] = old["centre"][is_centred] / scaling["weights"][centred]
    return state | {"scaling_": scaling, "columns_": old["columns"]}


def _lsmm_from_format_3(state: State) -> State:
    """The penalties were always numbers."""
    if "n_features_in_" not in state:
        return state
    lambda2 = state["lambda2"] if state["use_global_map"] else 0
    return state | {"lambda1_": float(state["lambda1"]), "lambda2_": float(lambda2)}


def _in_the_given_unit(state: State) -> State:
    """The features were taken as they came."""
    return state | {"unit": 1}


def _ilia_from_format_3(state: State) -> State:
    return _in_the_given_unit(state) | ({"unit_": 1.0} if "n_features_in_" in state else {})


STEPS = {
    ("LSMM", 2): _lsmm_from_format_2,
    ("AutoLSMM", 2): _auto_from_format_2,
    ("VoteLSMM", 2): _vote_from_format_2,
    ("LSMM", 3): _lsmm_from_format_3,
    ("LJE", 3): _in_the_given_unit,
    ("LIFT", 3): _in_the_given_unit,
    ("RELIAB", 3): _in_the_given_unit,
    ("ILIA", 3): _ilia_from_format_3,
}
