"""A stored study of a released format opens whole, and can be extended. Never write its files again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from studies_in_process import fitted, planned, run

from lsmm._support.files import ROOT
from lsmm.errors import DataWarning
from lsmm.reporting.study import read_study
from lsmm.study.migrations import migrated_provenance, migrated_table
from lsmm.study.planning.config import checked
from lsmm.study.results import TABLES, open_table, read_design, read_provenance

DATA = Path(__file__).parents[1] / "data"
CELL = ["dataset", "method", "fold", "metric"]
EXTENDS = "study: extended\nextends: stored\n"

pytestmark = pytest.mark.filterwarnings("ignore::lsmm.errors.DataWarning")


@pytest.fixture(params=["study-v1", "study-v2", "study-v3"])
def stored(request, tmp_path, monkeypatch):
    """The second has copied rows and a column in other units, which were then neither grouped nor standardized."""
    monkeypatch.chdir(tmp_path)
    for data in (ROOT / "examples/tickets.csv", DATA / "study-v2/parcels.csv"):
        shutil.copy(data, ".")
    return Path(shutil.copytree(DATA / request.param, "stored"))


def test_every_stored_cell_opens(stored):
    for name in TABLES:
        opened = open_table(stored, name)
        if (file := stored / f"{name}.csv").exists():
            written = pd.read_csv(file, dtype={"setting_value": str}).dropna(axis=1, how="all")
            for column in written.select_dtypes("number"):
                assert opened[column].tolist() == pytest.approx(written[column].tolist(), nan_ok=True)
            assert len(opened) == len(written)
    assert set(open_table(stored, "fits")["clock"]) == {
        "cpu" if read_provenance(stored)["format_version"] == 3 else "wall"
    }
    assert set(read_study(stored).sensitivity["method"]) == {"BR-KNN-LSMM-SE"}


def test_its_config_is_one_of_today_with_the_defaults_of_then(stored):
    provenance = read_provenance(stored)
    config = checked(provenance["config"], "stored")
    assert (config["select_by"], config["threshold"]) == ("mean_rank", "")
    assert config["datasets"][0].items() >= {"rich_text": False, "tag_blank_rows": True}.items()
    if provenance["format_version"] < 3:
        assert '"warm_search": true' in (stored / "provenance.json").read_text()
        assert config["datasets"][0].items() >= {"standardize": False, "empty_labels": "absent"}.items()


@pytest.mark.parametrize("restated", [False, True])
def test_a_new_method_meets_the_stored_folds_and_features(stored, restated):
    (item,) = pd.read_json(stored / "provenance.json", typ="series")["config"]["datasets"]
    methods = "methods: [{name: Again, classifier: lsmm.BRKNN, settings: {n_neighbors: [2, 6]}}, BR-KNN, "
    config = EXTENDS + methods + "{name: Same, classifier: lsmm.MLKNN}]\n" + restated * f"datasets: [{item}]"
    assert sum(fitted(planned(config)).values()) == 2
    folder = run(config)
    before, merged = (open_table(each, "scores").set_index(CELL)["value"] for each in (stored, folder))
    before = before.drop("micro_f1", level="metric", errors="ignore")
    pd.testing.assert_series_equal(merged[before.index], before)
    for new, old in {"Same": "ML-KNN", "Again": "Vote"}.items():
        if old in before.index.levels[1]:
            pd.testing.assert_series_equal(merged.xs(new, level="method"), before.xs(old, level="method"))
    for name in ("folds", "holdouts", "sensitivity"):
        pd.testing.assert_frame_equal(open_table(folder, name), open_table(stored, name), check_dtype=False)


def test_results_of_an_earlier_lsmm_are_named_or_fitted_anew(stored):
    with pytest.warns(DataWarning, match="results of BR-KNN-LSMM-SE are taken from stored, where an earlier version"):
        folder = run(EXTENDS)
    assert read_design(folder).outdated == ["BR-KNN-LSMM-SE"]
    assert planned(f"extends: {folder}").data[0].outdated == ["BR-KNN-LSMM-SE"]
    anew = planned(EXTENDS + "methods: [BR-KNN-LSMM-SE, BR-KNN]")
    assert ([list(fit.methods) for fit in anew.fits], anew.data[0].outdated) == ([["BR-KNN-LSMM-SE"]], [])


def test_old_spellings_keep_their_meaning():
    config = {
        "datasets": [{"name": "emotions", "settings": {"LSMM-CL": {"n_components": None}}}],
        "methods": ["LSMM-SE", "VoteLSMM"],
        "settings": {"LSMM-SE": {"n_components": [8, None]}, "Mine": {"n_components": None}},
        "sensitivity": ["emotions", {"method": "BR-KNN-LSMM-SE", "settings": {"n_components": [2, None]}}],
    }
    old = {"format_version": 2, "config": config, "extends": None}
    migrated = migrated_provenance(old | {"extends": old})
    assert migrated["config"] == migrated["extends"]["config"] == migrated_provenance(migrated)["config"]
    assert migrated["config"] == {
        "select_by": "mean_rank",
        "threshold": "",
        "datasets": [{"name": "emotions", "settings": {"LSMM-CL": {"n_components": "full"}}}],
        "methods": ["BR-KNN-LSMM-SE", "ML-KNN-LSMM-SE", "VoteLSMM"],
        "settings": {"LSMM-SE": {"n_components": [8, "full"]}, "Mine": {"n_components": None}},
        "sensitivity": ["emotions", {"method": "BR-KNN-LSMM-SE", "settings": {"n_components": [2, "full"]}}],
    }


def test_a_config_s_own_entry_for_one_of_our_learners_keeps_the_defaults_of_then():
    methods = [
        {"name": "A", "learner": "lsmm.LSMM", "settings": {"lambda1": [1, 5]}},
        {"name": "B", "learner": "lsmm.methods.LJE"},
        {"name": "C", "learner": "mine.LSMM"},
    ]
    old = {"format_version": 3, "config": {"datasets": [], "methods": methods}, "extends": None}
    settings = [item.get("settings") for item in migrated_provenance(old)["config"]["methods"]]
    assert settings == [{"lambda1": [1, 5], "lambda2": 0.01}, {"unit": 1}, None]


def test_an_old_search_gains_its_margin_and_edge_but_no_word_on_collapses():
    search = open_table(DATA / "study-v3", "search")
    assert search["criterion"].equals(search["mean_rank"])
    assert search["collapsed"].isna().all()
    assert search.query("not chosen")["margin"].isna().all()
    assert search.query("chosen")[["margin", "edge"]].to_numpy().tolist()[0] == [0, "lambda1, lambda2"]
    assert read_design(DATA / "study-v3").criterion == ("Mean rank", False)
    header = ["dataset", "method", "fold", "settings", "mean_rank", "chosen"]
    rows = [["a", "m", "-1", f'{{"c": {c}}}', rank, str(c == 2)] for c, rank in [(1, "2.75"), (2, "1.25"), (3, "2.0")]]
    assert migrated_table("search", 3, [header, *rows])[2][6:] == ["1.25", "0.75", "", ""]
