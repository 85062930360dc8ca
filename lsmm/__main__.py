"""`python -m lsmm` is the `lsmm` command."""

import sys

from lsmm.cli import main

if __name__ == "__main__":
    sys.exit(main())
