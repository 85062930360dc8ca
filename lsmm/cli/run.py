"""`lsmm run`: the shipped Snakemake workflow, in the current folder."""

import sys
from argparse import Namespace

from lsmm._support.files import ROOT

FULL_OUTPUT = "--full-output"


def run(arguments: Namespace) -> None:
    if not sys.flags.safe_path:
        del sys.path[0]  # as under `python -P`: a file such as random.py in the user's folder cannot hide a library

    from snakemake.cli import main
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from lsmm.cli import run_log

    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_lsmm", run_log)
    logger = [] if FULL_OUTPUT in arguments.snakemake else ["--logger", "lsmm"]
    given = [word for word in arguments.snakemake if word != FULL_OUTPUT]
    try:
        main([*logger, "--snakefile", str(ROOT / "Snakefile"), *given])
    except SystemExit as stop:
        if not isinstance(stop.code, str):
            raise
        print(stop.code, file=sys.stderr)  # a mistake in the config
        raise SystemExit(1) from None
