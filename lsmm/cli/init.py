"""`lsmm init`: a copy of the workflow's settings to edit."""

from argparse import Namespace
from pathlib import Path

from lsmm._support.files import ROOT, write_text
from lsmm.cli.messages import tell
from lsmm.errors import InputError


def run(arguments: Namespace) -> None:
    target = Path("config.yaml")
    if target.exists() or target.is_symlink():
        raise InputError(f"{target} is already here. Edit it, or move it away to start afresh.")
    write_text(target, (ROOT / target).read_text(encoding="utf-8"))
    tell(f"wrote {target}. Edit it, and then run: lsmm run --cores 2")
