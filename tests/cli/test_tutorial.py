"""The commands of docs/tutorial.md, with the output that it shows. There, ... stands for any text."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from lsmm import load_model
from lsmm._support.files import ROOT


def steps():
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for step in re.split(r"^\$ lsmm ", block, flags=re.MULTILINE)[1:]:
            yield step.split("\n", 1)


@pytest.mark.parametrize(("suffix", "skipped"), [(".csv", ()), (".xlsx", ("evaluate", "audit"))])
def test_the_tutorial(lsmm, suffix, skipped):
    for name in ("tickets", "new_tickets", "checked_tickets"):
        shutil.copy(ROOT / f"examples/{name}.csv", ".")
        pd.read_csv(f"{name}.csv").to_excel(f"{name}.xlsx", index=False)
    for command, shown in steps():
        if command.startswith(skipped):
            continue
        result = lsmm(command.replace(".csv", suffix))
        assert result.status == 0, result.err
        assert all("'returns'" in line for line in result.err.splitlines() if "note:" in line)
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), result.out, re.DOTALL), result.out
    assert pd.read_excel("tagged.xlsx")["labels"].tolist() == ["billing", "delivery", "account", "billing;damage"]
    assert "reliability plot" in Path("scores.html").read_text(encoding="utf-8")


def test_the_python_example_of_the_command_line_s_page(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/cli.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(example, {})
    assert load_model("tickets.lsmm").predict(["The parcel is late."]).tolist() == [[0, 0, 0, 1]]
