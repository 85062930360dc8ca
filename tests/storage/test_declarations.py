"""Saving and checking follow from what a class declares, and migrations know nothing of today's classes."""

import ast
import json
import sys
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from lsmm import load_model, save_model
from lsmm._support.arrays import Indices, Matrix
from lsmm._support.stored import Stored, Width, fields_of, restore, settings_of, state_of
from lsmm.storage import migrations
from lsmm.storage.classes import CLASSES, stored_name
from lsmm.storage.model_file import MANIFEST

RELEASED = sorted((Path(__file__).parents[1] / "data").rglob("*.lsmm"))


@dataclass
class Part:
    columns: Annotated[Indices, Stored("chosen?", below="features", ascending=True)]
    weights: Annotated[Matrix, Stored("chosen+1", 0, 1)]


class Toy(BaseEstimator):
    n_features_in_: Width
    _parts_: Annotated[list[Part], Stored("parts", key="parts")]

    def __init__(self, size=1):
        self.size = size

    def fit(self):
        self.n_features_in_, self._scratch = 3, object()
        self._parts_ = [Part(np.arange(n), np.full(n + 1, 0.5)) for n in (0, 2)]
        return self

    @cached_property
    def total(self):
        return sum(part.weights.sum() for part in self._parts_)


class RenamedToy(BaseEstimator):
    n_features_in_: Width
    _pieces_: Annotated[list[Part], Stored("parts", key="parts")]

    def __init__(self, size=1):
        self.size = size

    def fit(self):
        return self


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "toys", sys.modules[__name__])
    monkeypatch.setitem(CLASSES, "Toy", "toys.Toy")
    return tmp_path / "toy.lsmm"


def test_a_private_attribute_can_be_renamed(file, monkeypatch):
    save_model(Toy(5).fit(), file)
    monkeypatch.setitem(CLASSES, "Toy", "toys.RenamedToy")
    loaded = load_model(file)
    assert loaded.size == 5 and [part.columns.tolist() for part in loaded._pieces_] == [[], [0, 1]]


def test_caches_are_left_out_and_the_users_own_attributes_are_kept(file):
    model = Toy().fit()
    model.note = f"its total is {model.total}"
    save_model(model, file)
    stored = json.loads(zipfile.ZipFile(file).read(MANIFEST))["model"]["instance"][1]
    assert stored.keys() == {"size", "n_features_in_", "parts", "note"}
    assert load_model(file).note == "its total is 2.0"


def test_a_private_fitted_attribute_must_be_declared_with_a_key(file):
    class Keyless:
        _mean_: Annotated[float, Stored()]

    with pytest.raises(TypeError, match="needs Stored"):
        fields_of(Keyless)
    model = Toy().fit()
    model._forgotten_ = 1
    with pytest.raises(TypeError, match="_forgotten_ is fitted"):
        save_model(model, file)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ({"columns": np.array([0, 3])}, "not from 0 to 2"),
        ({"columns": np.array([1, 1])}, "out of order"),
        ({"columns": np.array([0.0, 1.0])}, "wrong type"),
        ({"weights": np.zeros(2)}, r"needs \(3,\)"),
        ({"weights": np.zeros((3, 1))}, "2 dimensions"),
        ({"weights": np.full(3, np.nan)}, "not from 0 to 1"),
        ({"weights": None}, "wrong type"),
        ({"other": 1}, "no field of Part"),
    ],
)
def test_a_field_is_held_to_its_declaration(edit, fault):
    state = state_of(Toy().fit())
    state["parts"][1] |= edit
    with pytest.raises(ValueError, match=fault):
        restore(Toy, state)


def undeclared(instance):
    kind = type(instance)
    if not stored_name(kind) or stored_name(kind).startswith("sklearn."):
        return set()
    known = {*settings_of(kind), *(each.attribute for each in fields_of(kind).values())}
    known |= {name for name, member in vars(kind).items() if isinstance(member, cached_property)}
    return (vars(instance).keys() - known).union(*map(undeclared, vars(instance).values()))


@pytest.mark.filterwarnings("ignore:.*from scikit-learn")
def test_migrations_leave_no_field_that_no_class_declares():
    assert not {(file.name, name) for file in RELEASED for name in undeclared(load_model(file))}


def test_migrations_import_nothing_else_of_lsmm():
    for file in Path(migrations.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
        assert {name for name in modules if name.startswith("lsmm")} <= {migrations.__name__}, file.name
