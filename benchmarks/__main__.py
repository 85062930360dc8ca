"""Run the benchmarks, each in a process of its own so that peaks of memory stay apart."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from lsmm.study.steps.jobs import processor

_HERE = Path(__file__).parent
NAMES = sorted(file.stem for file in _HERE.glob("[a-z]*.py") if "\ndef main(" in file.read_text(encoding="utf-8"))

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Keep the machine otherwise idle.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
chosen = parser.parse_args().names or NAMES
if unknown := set(chosen) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()!r}; choose from {', '.join(NAMES)}")

one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")} | {"VECLIB_MAXIMUM_THREADS": "1"}
print(f"{processor()}, one thread unless stated", flush=True)
failed = []
for name in chosen:
    print(f"\n== {name}", flush=True)
    program = f"from benchmarks.{name} import main; main()"
    if subprocess.run([sys.executable, "-c", program], cwd=_HERE.parent, env=os.environ | one_thread).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
