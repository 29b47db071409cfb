"""Spreads work that releases the GIL over the cores.

Plain threads stand in for numba's own layer, which aborts when two threads enter it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

Progress = Callable[[int, int], None]
"""Told (done, total) as work goes on. It may raise, to cancel."""

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """OpenCV's count, which honours container limits and `cv2.setNumThreads`."""
    return max(1, min(cv2.getNumThreads(), 8))


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))


def counted(items: Sequence[Item], progress: Progress | None) -> Iterator[Item]:
    """The items, with `progress` told before each."""
    for done, item in enumerate(items):
        if progress:
            progress(done, len(items))
        yield item
