"""What every benchmark shares: its arguments, its clock and its tables."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="the folder of real photographs")
    return made


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown."""
    print(f"\n{title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
