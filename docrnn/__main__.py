"""`python -m docrnn` is the `docrnn` command."""

import sys

from docrnn.cli import main

if __name__ == "__main__":
    sys.exit(main())
