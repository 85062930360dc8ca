import json
from zipfile import ZipFile

import pytest
import yaml
from made_up_studies import PROVENANCE, add_tables, made_up_study

from lsmm._support.files import REFERENCE
from lsmm.errors import DataWarning
from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.report import Report
from lsmm.reporting.supplement import write_supplement


@pytest.mark.parametrize(
    ("value", "public"),
    [
        ("/home/someone/my data/a.csv", "a.csv"),
        ("C:\\Users\\someone\\a.csv", "a.csv"),
        ("\\\\server\\someone\\a.csv", "a.csv"),
        ("~someone/a.csv", "a.csv"),
        ("../../someone/a.csv", "a.csv"),
        ("file:///scratch/someone/old/", "old"),
        ("/Users/someone/", "~"),
        (str(REFERENCE), "results/reference"),
        *((same, same) for same in ["data/a.csv", "/", "//", "~", "a/b", 3, None]),
    ],
)
def test_a_path_out_of_the_folder_keeps_only_its_last_part(value, public):
    assert without_paths({"key": [value]}) == {"key": [public]}


def test_the_supplement_holds_the_study_and_its_modules_but_no_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("getpass.getuser", lambda: "someone")
    (tmp_path / "packed_model.py").write_text("import packed_helper\n")
    (tmp_path / "packed_helper.py").write_text(f"CACHE = '{tmp_path}/cache', '/home/someone/x', 'a/home/b'\n")
    (tmp_path / "packed_metric.py").write_text("")
    (tmp_path / "unrelated.py").write_text("")
    folder, secret = tmp_path / "results/mine", "/scratch/someone/weights.npy"
    methods = [{"name": "Mine", "classifier": "packed_model.Mine", "settings": {"start": secret}}]
    study = made_up_study(folder, ["a"], [], ["Mine"], study="mine", methods=methods, metrics=["packed_metric.f"])
    config = study.provenance["config"] | {"datasets": [{"name": "a", "path": str(tmp_path / "a.csv")}]}
    stored = PROVENANCE | {"config": PROVENANCE["config"] | {"extends": "/home/someone/results/old"}}
    fits = study.fits.assign(settings=json.dumps({"start": secret}), objective_curve="[2, 1]")
    study = add_tables(folder, {"config": config, "checksums": {secret: "f"}, "extends": stored}, fits=fits)
    Report(study).write(folder)
    with pytest.warns(DataWarning, match="packed_helper.py names your home"):
        write_supplement(folder, tmp_path / "one.zip")

    with ZipFile(tmp_path / "one.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert [name for name in files if name.endswith(".py")] == [f"packed_{n}.py" for n in ("helper", "metric", "model")]
    results = ["provenance.json", "report.html", "tables/all.tex", "tables/settings.csv", "figures/convergence.pdf"]
    assert {f"results/mine/{name}" for name in results} < set(files)
    assert files["results/mine/scores.csv"] == (folder / "scores.csv").read_bytes()
    assert files["packed_helper.py"] == b"CACHE = './cache', '~/x', 'a/home/b'\n"
    assert [item["path"] for item in yaml.safe_load(files["config.yaml"])["datasets"]] == ["a.csv"]
    assert not [name for name, content in files.items() if b"someone" in content or bytes(tmp_path) in content]

    (tmp_path / "packed_helper.py").write_text("# Written by Someone\n")
    with pytest.warns(DataWarning, match="packed_helper.py holds your user name"):
        write_supplement(folder, tmp_path / "two.zip")
