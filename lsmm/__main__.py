"""`python -m lsmm` is the `lsmm` command."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # as under `python -P`: a file such as random.py in the user's folder cannot hide a library

    from lsmm.cli import main

    sys.exit(main())
