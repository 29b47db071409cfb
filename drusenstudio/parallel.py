"""Spreads work that releases the GIL over the cores.

Plain threads stand in for numba's own layer, which aborts when two threads enter it.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import copy_context
from itertools import islice
from typing import TypeVar

import cv2

from drusenstudio.errors import InputError

Progress = Callable[[int, int], None]
"""Told (done, total) as work goes on. It may raise, to cancel."""

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PHOTOS_AT_ONCE = 4  # each may hold a few hundred MB


def cores() -> int:
    """How many threads to use: as many as OpenCV does, which honours container limits, up to 8."""
    return max(1, min(cv2.getNumThreads(), 8))


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `function` to every item on all cores, and return the results in order."""
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))


def counted(items: Sequence[Item], progress: Progress | None) -> Iterator[Item]:
    """Yield the items, telling `progress` before each."""
    for done, item in enumerate(items):
        if progress:
            progress(done, len(items))
        yield item


def streamed(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result, None, None]:
    """Yield `function`'s result for each photograph in order, while threads work on the next few.

    Those few are finished even if the caller stops early, so `function` must store nothing but
    caches.
    """
    workers = min(cores(), _MOST_PHOTOS_AT_ONCE)
    with ThreadPoolExecutor(workers) as pool:
        jobs = (pool.submit(copy_context().run, function, item) for item in items)
        started = deque(islice(jobs, workers))
        while started:
            started.extend(islice(jobs, 1))
            yield started.popleft().result()


def ahead(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress | None = None
) -> Iterator[Result]:
    """Yield results as `streamed` does, telling `progress` before each."""
    with closing(streamed(function, items)) as results:
        for _ in counted(items, progress):
            yield next(results)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an error means that memory ran out, as Python or OpenCV reports it."""
    said = isinstance(error, cv2.error) and (
        "Insufficient memory" in str(error) or "bad_alloc" in str(error)
    )
    return said or isinstance(error, MemoryError)


def or_refusal(function: Callable[[Item], Result]) -> Callable[[Item], Result | InputError]:
    """Wrap `function` to return its InputError, so that one bad file does not stop the rest.

    A file that needs more memory than there is counts as a bad one.
    """

    def attempt(item: Item) -> Result | InputError:
        try:
            with refusing_if_too_large(item):
                return function(item)
        except InputError as error:
            return type(error)(str(error))  # without the traceback, which holds pixels

    return attempt


@contextmanager
def refusing_if_too_large(file: object) -> Iterator[None]:
    """Turn running out of memory into an InputError that names the file."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            f"{file}: there is not enough memory for it. Close other programs, or make it smaller."
        ) from None
