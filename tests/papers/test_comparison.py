"""Edited copies of a part of the stored reference, held against that part."""

import json
import shutil
from itertools import combinations

import pandas as pd
import pytest

from lsmm._support.files import REFERENCE
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.comparison import (
    MOST_GAIN_OF_A_METHOD,
    MOST_GAIN_OF_ANOTHER_POINT,
    MOST_SHIFT,
    MOST_SHIFT_OF_MACRO_F1,
    compare_studies,
    pair_with_reference,
)
from lsmm.study.results import open_table, read_table, write_table

CELL = "method == 'ML-KNN' and metric == 'coverage'"


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    for stored in ("", "authors-grid"):
        for name in ("scores", "search", "fits", "folds"):
            table = read_table(REFERENCE / stored / f"{name}.csv").query("dataset == 'emotions'")
            write_table(table, folder / stored / f"{name}.csv")
        shutil.copy(REFERENCE / stored / "provenance.json", folder / stored)
    return folder


@pytest.fixture
def mine(reference, tmp_path):
    return shutil.copytree(reference, tmp_path / "mine")


def edit(folder, name, change):
    write_table(change(read_table(folder / f"{name}.csv")), folder / f"{name}.csv")


def configure(folder, **config):
    provenance = json.loads((folder / "provenance.json").read_text("utf-8"))
    (folder / "provenance.json").write_text(json.dumps(provenance | {"config": provenance["config"] | config}))


def shifted(scores, by):
    return scores.assign(value=scores["value"] + by * scores.eval(f"{CELL} and fold == 3"))


def test_rounding_is_no_difference_and_a_subset_is_compared_as_far_as_it_goes(mine, reference):
    configure(mine, study="mine")
    for name in ("scores", "search", "fits"):
        edit(mine, name, lambda table: table.query("method in ['ML-KNN', 'ML-KNN-LSMM-SE']"))
    edit(mine, "scores", lambda scores: shifted(scores, 5e-7))
    pairing = pair_with_reference(mine, reference)
    assert not pairing.differs
    assert pairing.verdict().startswith("This run is identical to the stored reference: in all 12 cells")
    assert "copy" not in pairing.verdict()


def test_each_study_meets_the_stored_one_with_its_config(mine, reference):
    assert "identical" in (verdict := pair_with_reference(mine / "authors-grid", reference).verdict())
    assert verdict.endswith("It is a copy of the stored run, and not a new one.")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda scores: shifted(scores, -0.2), "A mean moved by 0.02"),
        (lambda scores: scores.query(f"not ({CELL} and fold == 3)"), "missing on one side"),
        (lambda scores: scores.assign(value=scores["value"].mask(scores.eval(CELL))), "missing on one side"),
    ],
    ids=["lower", "a fold is missing", "undefined"],
)
def test_one_changed_cell_is_found_and_named(mine, reference, change, words):
    edit(mine, "scores", change)
    pairing = pair_with_reference(mine, reference)
    assert pairing.differs
    assert pairing.changed[["method", "metric"]].to_numpy().tolist() == [["ML-KNN", "coverage"]]
    assert words in pairing.verdict()
    assert "copy" not in pairing.verdict()


def test_a_metric_that_is_missing_altogether_is_a_difference(mine, reference):
    edit(mine, "scores", lambda scores: scores.query("metric != 'coverage'"))
    assert set(pair_with_reference(mine, reference).changed["metric"]) == {"coverage"}


def test_one_method_does_not_pass_as_another(mine, reference):
    swap = {"ML-KNN-LIMIC": "ML-KNN-LSMM-SE", "ML-KNN-LSMM-SE": "ML-KNN-LIMIC"}
    edit(mine, "scores", lambda scores: scores.replace({"method": swap}))
    pairing = pair_with_reference(mine, reference)
    assert pairing.differs and len(pairing.changed) == 12


def test_a_small_move_is_equivalent_and_names_the_other_machine_code(mine, reference, tmp_path):
    stored = shutil.copytree(reference, tmp_path / "stored")
    for folder, target in {mine: "generic", stored: "znver3"}.items():
        provenance = json.loads((folder / "provenance.json").read_text("utf-8"))
        (folder / "provenance.json").write_text(json.dumps(provenance | {"numba_target": target}))
    edit(mine, "scores", lambda scores: shifted(scores, 0.1))
    verdicts, differing = compare_studies([mine], tmp_path / "tables", stored)
    assert not differing
    assert "is equivalent to the stored reference: 1 of the" in verdicts
    assert verdicts.endswith("Its Numba target is generic, and the reference's is znver3.")


def worsened(table, by, method="BR-KNN-COMMU"):
    """Scores or a search, with each of the six metrics of that method worse by so much."""
    for name, metric in METRICS.items():
        step = (table["method"] == method) * -metric.sign * by
        column, is_it = ("value", table["metric"] == name) if "metric" in table else (name, True)
        table[column] += step * is_it
    return table


def choose_the_first(search):
    """On emotions, the first data set."""
    of_method = search.eval("method == 'BR-KNN-COMMU' and dataset == 'emotions'")
    return search.assign(chosen=search["chosen"].mask(of_method, search.index == of_method.idxmax()))


@pytest.mark.parametrize(
    ("on_folds", "on_holdout", "differs"),
    [(0, 0, False), (0.018, 0.005, False), (0.02, 0, True), (0.005, 0.02, True)],
)
def test_another_choice_is_named_and_passes_unless_the_method_got_worse(
    mine, reference, tmp_path, on_folds, on_holdout, differs
):
    edit(mine, "search", lambda search: worsened(choose_the_first(search), on_holdout))
    edit(mine, "scores", lambda scores: worsened(scores, on_folds))
    verdicts, differing = compare_studies([mine], tmp_path / "tables", reference)
    assert differing == ["mine"] * differs
    assert ("is different" if differs else "is equivalent") in verdicts
    assert "The search of BR-KNN-COMMU on emotions chose alpha = 0.2, theta = 0.2, and the reference's" in verdicts
    assert verdicts.count("The search of") == 1


@pytest.mark.parametrize(("by", "differs"), [(0.065, False), (0.075, True)])
def test_among_nine_data_sets_another_choice_may_cost_as_much_as_between_seeds(tmp_path, by, differs):
    for name in ("scores", "search", "fits", "folds"):
        shutil.copy(REFERENCE / f"{name}.csv", tmp_path)
    shutil.copy(REFERENCE / "provenance.json", tmp_path)
    edit(tmp_path, "search", choose_the_first)
    edit(tmp_path, "scores", lambda scores: worsened(scores, by * (scores["dataset"] == "emotions")))
    assert pair_with_reference(tmp_path).differs == differs


def test_the_limits_are_those_that_the_stored_seeds_show():
    def results(folder):
        means = open_table(folder, "scores").groupby(["dataset", "method", "metric"])["value"].mean().unstack()
        chosen = open_table(folder, "search").query("chosen").set_index(["dataset", "method"])["settings"]
        signs = {name: metric.sign for name, metric in METRICS.items()}
        return means[list(METRICS)] * pd.Series(signs), chosen

    limits = pd.Series(dict.fromkeys(METRICS, MOST_SHIFT) | {"macro_f1": MOST_SHIFT_OF_MACRO_F1})
    seeds = [results(folder) for folder in (REFERENCE, *REFERENCE.glob("seed-*"))]
    assert len(seeds) == 3
    for (means, chosen), (other_means, other_chosen) in combinations(seeds, 2):
        gains = (means - other_means).dropna()
        flipped = chosen.reindex(gains.index).fillna("") != other_chosen.reindex(gains.index).fillna("")
        assert (gains[~flipped].abs() <= limits).mean(axis=None) >= 0.9
        assert MOST_GAIN_OF_ANOTHER_POINT / 2 < gains[flipped].mean(axis=1).abs().max() <= MOST_GAIN_OF_ANOTHER_POINT
        assert gains.mean(axis=1).groupby("method").mean().abs().max() < MOST_GAIN_OF_A_METHOD


@pytest.mark.parametrize("stored", ["seed-1", "seed-2"])
def test_a_repeat_under_a_stored_seed_meets_that_seeds_run(stored):
    assert "is identical" in pair_with_reference(REFERENCE / stored).verdict()


def test_other_rows_in_the_folds_are_a_difference(mine, reference):
    edit(mine, "folds", lambda folds: folds.assign(fold=folds["fold"].to_numpy()[::-1]))
    pairing = pair_with_reference(mine, reference)
    assert pairing.differs
    assert "The folds of emotions hold other rows." in pairing.verdict()


def test_a_difference_comes_with_the_causes_that_the_records_show(mine, reference):
    configure(mine, neighbors=5)
    edit(mine, "scores", lambda scores: shifted(scores, 0.3))
    fits = open_table(mine, "fits")
    write_table(fits.assign(revision=fits["revision"] + (fits["method"] == "LIFT")), mine / "fits.csv")
    assert (
        pair_with_reference(mine, reference)
        .verdict()
        .endswith("Its config differs in neighbors. The reference was fitted by another revision of the code of LIFT.")
    )


@pytest.mark.parametrize(
    ("change", "obstacle"),
    [
        (lambda folder: configure(folder, seed=1), "other folds .its config differs in seed"),
        (lambda folder: configure(folder, datasets=[{"name": "emotions", "path": "mine.csv"}]), "fitted none"),
        (lambda folder: edit(folder, "fits", lambda fits: fits.assign(measured_in="paper")), "fitted none"),
    ],
    ids=["another seed", "a file of the same name", "results that were taken over"],
)
def test_what_cannot_be_paired_never_passes_as_equal(mine, reference, tmp_path, change, obstacle):
    compare_studies([mine], tmp_path / "tables", reference)
    change(mine)
    with pytest.raises(InputError, match=f"{obstacle}.*nothing to compare"):
        compare_studies([mine], tmp_path / "tables", reference)
    assert not (tmp_path / "tables").exists()
    verdicts, differing = compare_studies([mine, mine / "authors-grid"], tmp_path / "tables", reference)
    assert not differing
    assert verdicts.startswith("The study mine cannot be compared")
