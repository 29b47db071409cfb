"""The `drusenstudio` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from drusenstudio import __version__
from drusenstudio.cli import drusen, glaucoma, sharing, window
from drusenstudio.errors import DrusenStudioError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="drusenstudio",
        description="Grade drusen on fundus photographs. With no command, the window opens.",
        epilog="Exit codes: 0 done; 1 a file was refused or the command failed; 2 wrong usage.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.set_defaults(run=window.open_window, study=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (window, drusen, sharing, glaucoma):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a letter that it lacks is no reason to stop
        sys.stdout.reconfigure(errors="replace")
    arguments = build_parser().parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except DrusenStudioError as error:
        print(f"drusenstudio: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("drusenstudio: interrupted", file=sys.stderr)
        return 130
