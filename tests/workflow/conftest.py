import os
import subprocess
import sys

import pytest

from lsmm._support.files import ROOT


@pytest.fixture(scope="session")
def start():
    """Starts `python -m` in a process group of its own, as a shell would."""

    def start(folder, *arguments, package=ROOT, before=()):
        return subprocess.Popen(
            [*before, sys.executable, "-m", *map(str, arguments)],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(package)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    return start


@pytest.fixture(scope="session")
def output_of(start):
    def output_of(*arguments, status=0, **options):
        process = start(*arguments, **options)
        output, _ = process.communicate()
        assert process.returncode == status, output
        return output

    return output_of
