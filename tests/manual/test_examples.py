"""The manual's examples, run in the order of their page. In the output that a page shows, ... stands for any text."""

import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from studies_in_process import planned

from lsmm._support.files import ROOT
from lsmm.cli import main
from lsmm.study.planning.config import schema
from lsmm.study.planning.studies import Studies

PAGES = {page.stem: page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
RULES = re.findall(r"^rule (\w+):", "".join(map(Path.read_text, ROOT.glob("workflow/rules/*.smk"))), re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """The words of each command, with the output that the page shows for it."""
    for block in blocks(page, "sh"):
        yield from ((shlex.split(line, comments=True), "...") for line in block.splitlines())
    for block in blocks(page, "console"):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            line, shown = step.split("\n", 1)
            yield shlex.split(line), shown


def starts_workflow(words):
    return words[0] == "snakemake" or words[:2] == ["lsmm", "run"]


def needs_encoder(words):
    return "--encoder" in words or "meaning.lsmm" in words


def direct_commands(page, with_encoder=False):
    ours = [(words, shown) for words, shown in commands(page) if words[0] == "lsmm" and not starts_workflow(words)]
    return [(words[1:], shown) for words, shown in ours if needs_encoder(words) == with_encoder]


def check(steps, capsys):
    assert steps
    for arguments, shown in steps:
        status, (out, err) = main(arguments), capsys.readouterr()
        assert status == 0, err
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), out, re.DOTALL), out


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The tutorial works inside examples/, and the other pages beside it."""
    for place in (tmp_path, tmp_path / "examples"):
        shutil.copytree(ROOT / "examples", place, dirs_exist_ok=True, ignore=shutil.ignore_patterns("parent"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples(page):
    names = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize("page", [page for page in PAGES if direct_commands(page)])
def test_the_commands(page, capsys):
    check(direct_commands(page), capsys)


@pytest.mark.encoders
@pytest.mark.parametrize("page", ["encoders"])
def test_the_commands_with_an_encoder(page, capsys):
    check(direct_commands(page, with_encoder=True), capsys)


def test_the_tutorial_works_from_excel_files(capsys):
    for file in Path().glob("*.csv"):
        pd.read_csv(file).to_excel(file.with_suffix(".xlsx"), index=False)
        file.unlink()
    steps = [([word.replace(".csv", ".xlsx") for word in words], shown) for words, shown in direct_commands("tutorial")]
    check([step for step in steps if step[0][0] in ("fit", "predict")], capsys)


def test_the_tutorial_quotes_its_files():
    sheet, tags = blocks("tutorial", "text")
    for shown, file in ((sheet, "first_tickets.csv"), (tags, "topics.txt")):
        assert set(shown.splitlines()) <= set(Path(file).read_text("utf-8").splitlines())


@pytest.mark.parametrize(
    "config", [each for page in PAGES for each in blocks(page, "yaml")], ids=lambda text: text[:20]
)
def test_the_configs_can_be_planned(config):
    Path("my_learner.py").write_text(blocks("studies", "python")[0])
    assert planned(config).fits


def test_the_workflows_commands_name_targets_and_keys_that_exist():
    shipped = Studies([], {}).shipped
    for words in {tuple(words) for page in PAGES for words, _ in commands(page) if starts_workflow(words)}:
        words = words[2:] if words[0] == "lsmm" else words[1:]
        if words[0] == "--cores":
            words = words[2:]
        assert {*takewhile(lambda word: not word.startswith("-"), words)} <= {*RULES, *shipped}
        if "--config" in words:
            pairs = (word.split("=") for word in words[words.index("--config") + 1 :])
            studies = Studies([], {key: yaml.safe_load(f"[{value}]") for key, value in pairs})
            assert studies.named(studies.target("paper").name).fits


def test_the_manual_lists_every_key_and_shipped_study():
    manual = "".join(PAGES[page].read_text("utf-8") for page in ("README", "studies", "hubness-results"))
    assert [name for name in [*schema()["properties"], *Studies([], {}).shipped] if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")):
        file = PAGES[page].parent / target if target else PAGES[page]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (target, anchor)
