"""`lsmm run`: the shipped Snakemake workflow, in the current folder."""

import os
import sys
from argparse import Namespace

from lsmm._support.locations import ROOT


def run(arguments: Namespace) -> None:
    # Snakemake takes this process over, so that signals and the exit status are its own.
    # With -P, a file such as random.py in the user's folder cannot hide a library.
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), *arguments.snakemake]
    os.execv(sys.executable, command)
