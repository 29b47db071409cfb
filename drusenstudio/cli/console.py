"""What every command shares: its entry in the parser, its progress bar and its ending."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from drusenstudio.errors import InputError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int]
) -> argparse.ArgumentParser:
    """Add a command that calls `run`, whose docstring becomes its help."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


@contextmanager
def progress_bar(what: str) -> Iterator[Callable[[int, int], None]]:
    """Give a progress function. Its bar shows on a terminal, once the work has taken a second."""
    from tqdm import tqdm

    with tqdm(desc=what, disable=None, leave=False, delay=1) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def finish(summary: str, failures: Sequence[str] = (), notes: Sequence[str] = ()) -> int:
    """Print a command's notes, failures and summary, and return its exit code."""
    for line in (*notes, *failures):
        print(f"drusenstudio: {line}", file=sys.stderr)
    print(summary)
    return 1 if failures else 0


def check_output_file(out: Path, suffix: str, *inputs: Path | None) -> None:
    """Refuse an `--out` that is an input, or anything but our own earlier result of this kind."""
    from drusenstudio.exchange.outputs import is_own_output

    if os.path.isdir(out):
        raise InputError(f"{out}: it is a folder, and --out needs a file's name")
    if os.path.exists(out) and (
        not out.is_file()
        or any(one and os.path.exists(one) and out.samefile(one) for one in inputs)
        or (out.stat().st_size and not is_own_output(out, suffix))
    ):
        raise InputError(
            f"{out}: it would be overwritten, and is no earlier result. Choose another --out."
        )


def add_photos_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTOS", help="files or folders")


def add_red_free_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--red-free", action="store_true", help="the grey pictures are red-free photographs"
    )


def positive(text: str) -> int:
    """Parse an argument that must be a whole number above 0."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def share(text: str) -> float:
    """Parse an argument that must lie between 0 and 1."""
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} does not lie between 0 and 1")
    return float(text)


def add_scheduler_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask cluster that sees these files"
    )
