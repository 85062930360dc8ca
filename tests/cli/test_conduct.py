"""Help, mistakes, streams, and the safety of the user's files."""

import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lsmm import LSMM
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


def test_the_main_help_fits_a_screen(lsmm, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = lsmm("--help").out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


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
        ("evaluate m.lsmm", "is a model, not data"),
        (FIT, "required: -o/--output"),
        (f"{FIT} -o -", "cannot be written to standard output"),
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
        ("predict m.lsmm new.csv --threshold precision=80", "such as precision=0.8"),
        ("predict m.lsmm new.csv --threshold precision=1", "out of reach"),
        ("predict m.lsmm new.csv --threshold 60", "lie between 0 and 1"),
        (f"{FIT} -o n.lsmm --threshold 1", "lie between 0 and 1"),
        (f"{FIT} -o n.lsmm --encoder ./nowhere/at/all", "neither a folder nor a name"),
        ("predict m.lsmm new.csv --encoder .", "fitted without an encoder"),
        ("predict m.lsmm new.csv --top 0", "at least 1"),
        (f"{FIT} -o n.lsmm --threshold best", "Set --threshold to hamming_loss"),
        (f"{FIT} -o n.csv --held-out n.csv", "Give each a file of its own"),
        ("score m.lsmm new.csv", "lacks labels of the model: 'is_calm'"),
        ("score m.lsmm songs.csv --html page.txt", "must end in .html"),
        ("evaluate songs.csv --labels -3 --metrics micro-f1", "Did you mean 'micro_f1'?"),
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
        f"{FIT} -o n.lsmm --held-out songs.csv",
        "score m.lsmm songs.csv --html songs.csv",
        "audit songs.csv --labels -3 -o songs.csv",
        "fit songs.csv --tags a --label-names new.csv -o new.csv",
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


def test_progress_shows_on_a_terminal_only(lsmm, songs, monkeypatch, capsys):
    monkeypatch.setattr("lsmm._support.progress._LONG_SECONDS", 0)
    line = f"{FIT}-LSMM-SE -o m.lsmm"
    assert lsmm(line).err.splitlines() == ["lsmm: saved m.lsmm: BR-KNN-LSMM-SE on 60 rows and 3 labels"]
    LSMM().fit(songs.X, songs.Y)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Fitting LSMM" in lsmm(line).err


@pytest.mark.parametrize(
    ("failing", "line", "advice"),
    [
        ("lsmm.cli.inputs.load_dataset", f"{FIT} -o m.lsmm", "reading the data. Split the file"),
        ("lsmm.classifiers.brknn.BRKNN.fit", f"{FIT} -o m.lsmm", "fitting. Use fewer rows"),
        ("lsmm.cli.inputs.load_model", "predict m.lsmm new.csv", "loading the model"),
        ("lsmm.classifiers.brknn.BRKNN.predict_proba", "predict m.lsmm new.csv", "predicting. Split the file"),
    ],
)
def test_advice_on_memory_fits_the_step(lsmm, model, monkeypatch, failing, line, advice):
    def run_out(*_, **__):
        raise MemoryError

    monkeypatch.setattr(failing, run_out)
    result = lsmm(line)
    assert (result.status, result.out) == (1, "")
    assert result.err.startswith(f"lsmm: error: out of memory while {advice}")


def test_a_failed_write_names_the_file_and_prints_no_traceback(model):
    small, large = "predict m.lsmm new.csv", "predict m.lsmm" + " new.csv" * 20
    lines = [f"{small} -o a.csv", f"{small} -o b.xlsx", f"{large} -o c.xlsx", f"{FIT} -o d.lsmm", small]
    program = f"""
import resource
from lsmm.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
assert [main(line.split()) for line in {lines}] == [1] * 5
"""
    with Path("log").open("w") as log:
        result = subprocess.run([sys.executable, "-B", "-c", program], stdout=log, stderr=subprocess.PIPE, text=True)
    messages = [line for line in result.stderr.splitlines() if not line.startswith("lsmm: note: ")]
    names = [*(Path(name).resolve() for name in ("a.csv", "b.xlsx", "c.xlsx", "d.lsmm")), "standard output"]
    assert messages == [f"lsmm: error: {name}: cannot be written (File too large)." for name in names]
    assert result.returncode == 0
    assert {path.name for path in files()} == {"songs.csv", "new.csv", "m.lsmm", "log"}


def test_control_characters_reach_no_terminal_and_break_no_workbook(lsmm, songs):
    train = songs.train.rename(columns={"is_calm": "calm\x1b[31m\x9b"})
    train.loc[0, "id"] = "101\x07\uffffz"
    train.to_csv("songs.csv", index=False)
    lines = [f"{FIT} -o m.lsmm --held-out -", "audit songs.csv --labels -3 --id id --method BR-KNN"]
    lines += [f"{command} m.lsmm songs.csv" for command in ("predict", "explain", "score")]
    for line in [*lines, "describe songs.csv --labels -3 --id id", "explain m.lsmm songs.csv -o -"]:
        result = lsmm(line)
        assert (result.status, "calm" in result.out) == (0, True), result.err
        assert not set(result.out + result.err) & set("\x07\x1b\x9b"), line
    for name in ("out.csv", "out.xlsx"):
        lsmm(f"predict m.lsmm songs.csv -o {name}")
    assert pd.read_csv("out.csv")["id"][0] == "101\x07\uffffz"
    assert pd.read_excel("out.xlsx")["id"][0] == "101  z"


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
        ("Confirm that with `text`, or set ignore.", "Confirm that with --text, or set ignore."),
        (
            "The model's rows need `folds=5` or `n_neighbors`.",
            "The model's rows need --folds 5 or --set n_neighbors=N.",
        ),
        ("See `lsmm fit --help` and `top_map`.", "See `lsmm fit --help` and `top_map`."),
        (
            "header_row.csv: 'a `text`' is odd. Set `header_row`.",
            "header_row.csv: 'a `text`' is odd. Set --header-row.",
        ),
    ],
)
def test_advice_names_flags_and_leaves_the_user_s_words(library, command_line):
    assert with_flags(library) == command_line
