"""The `docrnn` command: parse arguments, call the library, print."""

from docrnn.cli.app import main

__all__ = ["main"]
