"""The `drusenstudio` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from drusenstudio import __version__
from drusenstudio.cli import drusen, glaucoma, sharing, window
from drusenstudio.cli.console import check_output_file
from drusenstudio.errors import DrusenStudioError

_FILES_IN_OUT: dict[object, tuple[str, ...]] = {
    drusen.evaluate: (drusen.SCORES,),
    glaucoma.evaluate: ("results.csv", "roc.svg"),
    window.demo: ("window.png",),
}
"""What these commands write into a folder that may hold the user's own files too."""

_NO_NUMBA = (
    "this needs numba, which is not installed. On an Intel Mac it has no wheel for Python 3.14, "
    "so install DrusenStudio with Python 3.11 to 3.13."
)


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
    """Run a command and return its exit code. An error that a user can act on gets no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a letter that it lacks is no reason to stop
        sys.stdout.reconfigure(errors="replace")
    arguments = build_parser().parse_args(argv)
    try:
        if getattr(arguments, "out", None):
            for name in _FILES_IN_OUT.get(arguments.run, ()):
                check_output_file(arguments.out / name, Path(name).suffix)
        code = int(arguments.run(arguments))
        print(end="", flush=True)  # so that a closed pipe shows here, and not as Python exits
        return code
    except DrusenStudioError as error:
        print(f"drusenstudio: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name != "numba":
            raise
        print(f"drusenstudio: {_NO_NUMBA}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("drusenstudio: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader has stopped, as `head` does, so discard the rest
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        if error.filename is None:
            raise
        print(f"drusenstudio: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    except Exception as error:
        from drusenstudio.parallel import is_out_of_memory

        if not is_out_of_memory(error):
            raise
        print("drusenstudio: there is not enough memory to go on", file=sys.stderr)
        return 1
