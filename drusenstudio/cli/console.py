"""What every command shares: its entry in the parser, its progress bar and its ending."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int]
) -> argparse.ArgumentParser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


@contextmanager
def progress_bar(what: str) -> Iterator[Callable[[int, int], None]]:
    """Shown on a terminal, once the work has taken a second."""
    from tqdm import tqdm

    with tqdm(desc=what, disable=None, leave=False, delay=1) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def finish(summary: str, failures: Sequence[str] = ()) -> int:
    for failure in failures:
        print(f"drusenstudio: {failure}", file=sys.stderr)
    print(summary)
    return 1 if failures else 0


def add_photos_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTOS", help="files or folders")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_scheduler_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask cluster that sees these files"
    )
