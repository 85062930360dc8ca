"""A program written against a release keeps working. Each release's surface is kept in tests/data/surface-*.json."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from released import surface

from lsmm import load_dataset
from lsmm._support.locations import ROOT
from lsmm.registry import find_method

RELEASES = [
    json.loads(file.read_text()) for file in sorted((Path(__file__).parents[1] / "data").glob("surface-*.json"))
]
TARGETS = [
    *("all", "paper", "paper-quick", "paper-fixed", "download", "splits", "searches", "scores"),
    *("hubness", "hubness_slides", "reference", "compare"),
]
# Profiles and --set-resources name these.
RULES = ["fetch", "split", "pca", "kmeans", "search", "train", "evaluate", "sensitivity", "collect", "report"]
MAKE_TARGETS = ["run", "test", "paper-quick", "reference", "benchmarks", "install", "lock", "slurm-check"]
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def released(section):
    return [pytest.param(name, entry, id=name) for release in RELEASES for name, entry in release[section].items()]


def breaks(old, new):
    """The ways in which a call that suited the parameters `old` could fail or change under `new`."""
    by_name, found = {each["name"]: each for each in new}, []
    for position, each in enumerate(old):
        name = each["name"]
        if each["kind"].startswith("VAR_"):
            if each["kind"] not in [other["kind"] for other in new]:
                found.append(f"{name} is gone")
        elif name not in by_name:
            found.append(f"{name} is gone")
        elif each["kind"] in POSITIONAL and new[position : position + 1] != [by_name[name] | {"kind": each["kind"]}]:
            found.append(f"{name} has moved")
        elif each["default"] not in (None, by_name[name]["default"]):
            found.append(f"{name} has another default")
    added = [each for each in new if each["name"] not in [other["name"] for other in old]]
    required = [each for each in added if each["default"] is None and not each["kind"].startswith("VAR_")]
    return found + [f"{each['name']} is required" for each in required]


@pytest.mark.parametrize(
    ("changed", "found"),
    [
        (lambda a, b=1, c=2: None, []),
        (lambda a: None, ["b is gone"]),
        (lambda a, *, b=1: None, ["b has moved"]),
        (lambda a, c=2, b=1: None, ["b has moved"]),
        (lambda a, b=2: None, ["b has another default"]),
        (lambda a, b=1, *, c: None, ["c is required"]),
    ],
)
def test_breaks_are_noticed(changed, found):
    assert breaks(surface.parameters(lambda a, b=1: None), surface.parameters(changed)) == found


@pytest.mark.parametrize(("path", "old"), released("python"))
def test_python_names_take_their_released_parameters(path, old):
    new = surface.describe(path)
    if "bases" in old:
        assert set(old["bases"]) <= set(new["bases"])
        return
    assert breaks(old["parameters"], new["parameters"]) == []
    for name, parameters in old["members"].items():
        assert breaks(parameters or [], new["members"][name] or []) == [], name


@pytest.mark.parametrize(("command", "flags"), released("commands"))
def test_commands_take_their_released_flags(command, flags):
    now = surface.commands()[command]
    for flag, choices in flags.items():
        assert not now[flag] or set(choices) <= set(now[flag]), flag


@pytest.mark.parametrize(("key", "old"), released("config"))
def test_config_keys_keep_their_choices_and_defaults(key, old):
    now = surface.config_keys()[key]
    assert not now["choices"] or set(old["choices"]) <= set(now["choices"])
    assert now["default"] == old["default"]


@pytest.mark.parametrize(("method", "estimator"), released("methods"))
def test_methods_keep_their_names_and_estimators(method, estimator):
    assert find_method(method)[0].estimator == estimator


def test_a_dataset_keeps_its_attributes():
    data = load_dataset(ROOT / "examples/tickets.csv", tags="topics", text="message", id="ticket")
    assert data.X.shape == (len(data), len(data.feature_names)) == (120, 167)
    assert data.Y.shape == (120, len(data.label_names))
    assert (data.ids[0], data.groups, len(data.take([0, 1]))) == ("T-001", None, 2)


def test_snakemake_keeps_its_targets_and_rules(tmp_path):
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), "--list-rules"]
    listing = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    names = {line.split()[0] for line in (listing.stdout + listing.stderr).splitlines() if line.strip()}
    assert {*TARGETS, *RULES} <= names


def test_make_keeps_its_targets():
    lines = (ROOT / "Makefile").read_text().splitlines()
    assert set(MAKE_TARGETS) <= {line.partition(":")[0] for line in lines}
