"""Runs the `hitherto` command, for `python -m hitherto`."""

from hitherto.cli.main import main

main()
