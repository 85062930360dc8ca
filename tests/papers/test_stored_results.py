"""The committed results, and the targets that read them, from a folder with no data."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from lsmm._support.files import REFERENCE, ROOT, sha256
from lsmm.papers.reproduction import PUBLISHED
from lsmm.study.results import read_table, write_table


def run(folder, *arguments, status=0):
    done = subprocess.run([sys.executable, "-m", "lsmm", "run", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("no data")
    run(folder, "reference", "--cores", "2")
    assert [each.name for each in (folder / "results").iterdir()] == ["reference-report"]
    return folder / "results/reference-report"


def test_every_published_cell_has_ten_folds_beside_it():
    cells = ["dataset", "method", "metric"]
    folds = read_table(REFERENCE / "scores.csv").dropna().groupby(cells)["fold"].nunique()
    assert folds[read_table(PUBLISHED).set_index(cells).index].tolist() == [10] * 360
    provenance = json.loads((REFERENCE / "provenance.json").read_text("utf-8"))
    assert provenance["checksums"]["folds.csv"] == sha256(REFERENCE / "folds.csv")


def test_all_stored_studies_record_one_clean_commit_and_extend_nothing():
    records = [json.loads(file.read_text("utf-8")) for file in REFERENCE.rglob("provenance.json")]
    (commit,) = {record["commit"] for record in records}
    assert re.fullmatch("[0-9a-f]{40}", commit)
    assert not any(record["extends"] for record in records)


@pytest.mark.parametrize("study", ["", "authors-grid", "many-labels", "hubness/plain", "hubness/centered"])
def test_every_stored_result_has_the_further_metrics(study):
    results = ["dataset", "method", "fold"]
    scored = read_table(REFERENCE / study / "scores.csv").set_index(results).index.unique()
    further = read_table(REFERENCE / study / "all_metrics.csv").set_index(results)
    assert further.loc[scored, ["micro_f1", "precision_at_3"]].notna().all(axis=None)


def test_the_manuals_results_are_those_of_the_stored_files(rebuilt):
    for page in ("results.md", "hubness-results.md"):
        assert (rebuilt / page).read_text("utf-8") == (ROOT / "docs" / page).read_text("utf-8")


@pytest.mark.parametrize(("page", "n_pictures"), [("report.html", 1), ("hubness/report.html", 0)])
def test_each_report_opens_with_a_short_verdict_and_its_links_lead_somewhere(rebuilt, page, n_pictures):
    text = (rebuilt / page).read_text("utf-8")
    top = text[text.index("<main>") : text.index("<h2>")]
    assert len(re.sub("<[^>]*>", " ", top).split()) <= 400
    assert top.count("<img") == n_pictures
    links = re.findall('href="(.*?)"', top)
    assert links and all(((rebuilt / page).parent / link).is_file() for link in links)


def test_all_of_the_papers_outputs_are_rebuilt(rebuilt):
    for name in ("table1", "table2", "table3", "table4", "win_tie_loss", "claims", "reproduction"):
        assert rf"\input{{{name}.tex}}" in (rebuilt / "tables/all.tex").read_text("utf-8")
    for picture in (REFERENCE / "figures").iterdir():
        assert list(rebuilt.glob(f"*/{picture.name}"))


def test_compare_passes_an_equal_study_and_then_fails_on_a_changed_cell_and_runs_no_study(tmp_path):
    mine = shutil.copytree(REFERENCE / "authors-grid", tmp_path / "results/paper-authors-grid")
    assert "The study paper-authors-grid is identical to the stored reference" in run(
        tmp_path, "compare", "--cores", "1"
    )
    scores = read_table(mine / "scores.csv")
    changed = scores.eval("dataset == 'scene' and method == 'ML-KNN' and metric == 'average_precision'")
    write_table(scores.assign(value=scores["value"] - 0.3 * changed), mine / "scores.csv")
    assert "A mean moved by 0.3 (ML-KNN on scene" in run(tmp_path, "compare", "--cores", "1", status=1)
    cells = read_table(tmp_path / "results/comparison/tables/cells.csv")
    assert cells.query("verdict != 'identical'")[["dataset", "method"]].to_numpy().tolist() == [["scene", "ML-KNN"]]
    assert not (tmp_path / "results/_shared").exists()


def test_a_rerun_on_the_stored_folds_gives_the_stored_scores(tmp_path, shared):
    again = "{name: Again, classifier: lsmm.MLKNN}"
    (tmp_path / "config.yaml").write_text(f"extends: results/reference\ndatasets: [emotions]\nmethods: [{again}]\n")
    run(tmp_path, "scores", "--cores", "2", "--config", f"mirror={shared / 'data'}")
    values = read_table(tmp_path / "results/default/scores.csv").groupby("method")["value"].agg(list)
    assert values["Again"] == pytest.approx(values["ML-KNN"], abs=1e-9)
