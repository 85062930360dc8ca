"""The `lsmm` command. A subcommand is the `run` function of the module of its name, and loads only when called."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from lsmm._support.signals import TERMINATION, exit_on
from lsmm.cli.arguments import parse
from lsmm.cli.messages import STANDARD_OUTPUT_NAME, memory_advice, show_warning, tell, writing
from lsmm.errors import DataWarning, InputError

USER_MISTAKE = 2
# What a shell reports for a process that the signal ended.
INTERRUPTED, BROKEN_PIPE = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        arguments = parse(list(sys.argv[1:] if argv is None else argv))
        with exit_on(*TERMINATION), warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = show_warning()
            if arguments.command == "init":
                import_module("lsmm.cli.run").init(arguments)
            else:
                import_module(f"lsmm.cli.{arguments.command}").run(arguments)
        with writing(STANDARD_OUTPUT_NAME):
            sys.stdout.flush()
    except SystemExit as stop:  # after --help, --version or a signal
        return int(stop.code or 0)
    except BrokenPipeError:  # the reader has left, as `head` does
        _discard_output()
        return BROKEN_PIPE
    except KeyboardInterrupt:
        tell("interrupted")
        return INTERRUPTED
    except InputError as error:
        tell(f"error: {error}")
        return USER_MISTAKE
    except OSError as error:
        tell(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        if error.filename == STANDARD_OUTPUT_NAME:
            _discard_output()
        return 1
    except MemoryError as error:
        tell(f"error: {memory_advice(error)}")
        return 1
    return 0


def _discard_output() -> None:
    """Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
