"""`python -m tne_numba` is the `tne` command."""

import sys

from tne_numba.cli import main

if __name__ == "__main__":
    sys.exit(main())
