"""Help, mistakes, streams, and the safety of the user's files."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lsmm._support.progress import progress_bar
from lsmm.cli.arguments import build_parser, parse
from lsmm.cli.messages import flag, with_flags
from lsmm.datasets.options import READER_OPTIONS

FIT = "fit songs.csv --labels -3 --id id --method BR-KNN"


@pytest.fixture
def model(lsmm, songs):
    assert lsmm(f"{FIT} -o m.lsmm").status == 0


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", ["", *build_parser()[1]])
def test_help_has_examples_that_parse(lsmm, command):
    result = lsmm(f"{command} --help")
    examples = [shlex.split(line)[1:] for line in result.out.splitlines() if line.startswith("  lsmm ")]
    assert (result.status, result.err) == (0, "")
    assert examples
    assert all(parse(example).command == (command or example[0]) for example in examples)


def test_every_reader_option_is_a_flag(lsmm):
    text = lsmm("fit --help").out
    assert all(flag(option) in text for option in READER_OPTIONS)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "lsmm", "fit", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "lsmm.cli.arguments" in imports
    assert "numpy" not in imports


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give a command"),
        ("pedict m.lsmm new.csv", "Did you mean 'predict'?"),
        ("describe songs.csv", "Set --labels"),
        ("describe absent.csv --labels 1", "absent.csv does not exist"),
        ("describe songs.csv --lables -3", "did you mean --labels?"),
        ("describe songs.csv --labels is_calm is_fast", "join names with commas"),
        ("describe m.lsmm", "is a model, not data"),
        (FIT, "required: -o/--output"),
        (f"{FIT} -o -", "not written to standard output"),
        (f"{FIT} -o .", "is a folder"),
        (f"{FIT} -o songs.csv/m.lsmm", "not a folder that you can write to"),
        (f"{FIT} -o new.csv", "a file that is not a model"),
        (f"{FIT} -o m.lsmm --method ML-KNN-LSMM-S", "Did you mean"),
        (f"{FIT} -o m.lsmm --method Extra-trees", "can be evaluated, but not saved"),
        (f"{FIT} -o m.lsmm --set n_neighbours=3", "Did you mean 'n_neighbors'?"),
        (f"{FIT} -o m.lsmm --set lambda1=3", "not a setting of BR-KNN"),
        (f"{FIT}-LSMM-SE -o m.lsmm --set partition=cluster", "not a setting of BR-KNN-LSMM-SE"),
        (f"{FIT}-LSMM-CL -o m.lsmm --set random_state=x", "random_state"),
        (f"{FIT} -o m.lsmm --set n_neighbors", "is not NAME=VALUE"),
        (f"{FIT} -o m.lsmm --set n_neighbors=many", "n_neighbors='many' is not allowed"),
        (f"{FIT} -o m.lsmm --set n_neighbors=99", "--set n_neighbors=N"),
        (f"{FIT} -o m.lsmm --reduce pca --max-components 2", "no effect"),
        (f"{FIT} -o m.lsmm --seed -1", "not a whole number"),
        ("evaluate songs.csv --labels -3 --id id --folds 1", "at least 2"),
        ("evaluate songs.csv --labels -3 --id id --folds 61", "60 rows cannot fill 61 folds"),
        ("predict new.csv m.lsmm", "Give the model first"),
        ("predict songs.csv new.csv", "not an lsmm model"),
        ("predict m.lsmm new.csv -o out.xls", "Use .csv, .tsv or .xlsx"),
        ("explain m.lsmm new.csv --label is_lod", "Did you mean 'is_loud'?"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(lsmm, model, line, message):
    before, result = files(), lsmm(line)
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("lsmm: error: ")
    assert result.err.count("\n") == 1
    assert message in result.err
    assert files() == before


@pytest.mark.parametrize(
    "line",
    [
        f"{FIT} -o songs.csv",
        "evaluate songs.csv --labels -3 -o ./songs.csv",
        "predict m.lsmm new.csv -o link.csv",
        "predict m.lsmm link.csv -o new.csv",
        "predict m.lsmm songs.csv new.csv -o hard.csv",
        "predict m.lsmm new.csv -o absent/../new.csv",
        "explain m.lsmm new.csv -o m.lsmm",
        "fit a.arff -o a.xml",
        "fit songs.csv --labels a.xml -o a.xml",
    ],
)
def test_no_input_is_overwritten(lsmm, model, line):
    Path("link.csv").symlink_to("new.csv")
    Path("hard.csv").hardlink_to("new.csv")
    Path("a.arff").write_text("@relation a")
    Path("a.xml").write_text("<labels/>")
    before, result = files(), lsmm(line)
    assert result.status == 2
    assert "would overwrite the input" in result.err
    assert files() == before


def test_progress_shows_on_a_terminal_only(lsmm, songs, monkeypatch):
    monkeypatch.setattr("lsmm._support.progress._LONG_SECONDS", 0)
    line = f"{FIT}-LSMM-SE -o m.lsmm"
    assert lsmm(line).err.splitlines() == ["lsmm: saved m.lsmm: BR-KNN-LSMM-SE on 60 rows and 3 labels"]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("lsmm.learners.lsmm.progress_bar", bar_without_delay)
    assert "Fitting LSMM" in lsmm(line).err


def bar_without_delay(description, total, unit, verbose):
    return progress_bar(description, total, unit, bool(verbose))


def test_an_interrupted_fit_leaves_no_file(lsmm, songs, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = files()
    monkeypatch.setattr("lsmm.storage.model_file._write_array", interrupt)
    assert lsmm(f"{FIT} -o m.lsmm") == (130, "", "lsmm: interrupted\n")
    assert files() == before


def test_a_reader_that_leaves_early_causes_no_traceback(model):
    command = [sys.executable, "-m", "lsmm", "explain", "m.lsmm", *["songs.csv"] * 3]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "id 101\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize(
    ("library", "command_line"),
    [
        ("Confirm that with text, or set ignore.", "Confirm that with --text, or set --ignore."),
        ("Choose one with sheet.", "Choose one with --sheet."),
        ("name it in numeric, nominal or text.", "name it in --numeric, --nominal or --text."),
        (
            "header_row.csv: 'set text' has no text. Set header_row.",
            "header_row.csv: 'set text' has no text. Set --header-row.",
        ),
    ],
)
def test_advice_names_flags_and_leaves_the_user_s_words(library, command_line):
    assert with_flags(library) == command_line
