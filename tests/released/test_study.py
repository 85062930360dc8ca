"""A stored study of a released format opens whole, and can be extended. Never write its files again."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from lsmm._support.files import ROOT

STORED = Path(__file__).parents[1] / "data" / "study-v1"
CONFIG = """
study: extended
extends: stored
methods: [{name: Again, classifier: lsmm.MLKNN}]
"""
CELL = ["dataset", "method", "fold", "metric"]


def test_a_study_of_format_1_is_extended_on_its_own_folds(tmp_path):
    shutil.copytree(STORED, tmp_path / "stored")
    shutil.copy(ROOT / "examples/tickets.csv", tmp_path)
    (tmp_path / "config.yaml").write_text(CONFIG)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    stored = pd.read_csv(STORED / "scores.csv").set_index(CELL)["value"]
    merged = pd.read_csv(tmp_path / "results/extended/scores.csv").set_index(CELL)["value"]
    pd.testing.assert_series_equal(merged[stored.index], stored)
    # The same classifier under another name meets the same folds and features.
    again, before = merged.xs("Again", level="method"), stored.xs("ML-KNN", level="method")
    pd.testing.assert_series_equal(again[before.index], before)
    page = (tmp_path / "results/extended/report.html").read_text()
    assert all(name in page for name in ("Again", "BR-KNN-LSMM-SE", "HOMI"))
