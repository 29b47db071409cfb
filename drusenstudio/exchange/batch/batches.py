"""Runs a job over many files on every core, or on a Dask cluster, and resumes if interrupted."""

import hashlib
import json
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from drusenstudio import __version__
from drusenstudio.errors import DrusenStudioError, InputError, OtherKindError
from drusenstudio.exchange.choices import refusal
from drusenstudio.files import shortened, write_whole
from drusenstudio.parallel import Progress, counted, refusing_if_too_large, streamed

Outcome = dict[str, Any]
"""A job's JSON-ready result, or {"failure": why} for a file that it refused.

A failure is of an "other_kind" if the file says that it is no photograph.
"""


def _attempt(job: Callable[..., Outcome], parent: int, arguments: Sequence[Any]) -> Outcome:
    """Run one task, turning a refused file into a failure."""
    if os.getpid() != parent:  # on a cluster, the other cores have workers of their own
        cv2.setNumThreads(1)
    try:
        with refusing_if_too_large(arguments[0]):
            return job(*arguments)
    except InputError as error:
        return {"failure": refusal(error), "other_kind": isinstance(error, OtherKindError)}


def _run(
    job: Callable[..., Outcome], tasks: Sequence[Sequence[Any]], scheduler: str | None
) -> Generator[Outcome, None, None]:
    """Yield each task's outcome in order, from this machine's threads or from a Dask cluster.

    The work releases the GIL, so local worker processes would be no quicker than threads.
    """
    attempt = partial(_attempt, job, os.getpid())
    if scheduler is None:
        yield from streamed(attempt, tasks)
        return
    from joblib import Parallel, delayed

    with _cluster(scheduler):
        workers = Parallel(n_jobs=-1, return_as="generator", batch_size=1)
        yield from workers(map(delayed(attempt), tasks))


@contextmanager
def _cluster(scheduler: str) -> Iterator[None]:
    """Send joblib's work to the Dask scheduler at this address."""
    from joblib import parallel_config

    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError:
        raise DrusenStudioError(
            '--scheduler needs Dask. In the checkout, run: pip install ".[dask]"'
        ) from None
    except (OSError, ValueError) as error:
        raise DrusenStudioError(f"{scheduler}: no Dask scheduler answers there") from error
    with client, parallel_config("dask"):
        yield


def _key(task: Sequence[Any], recipe: bytes) -> str:
    """A task's name in the journal. It changes with the file, arguments, model or program."""
    state = None
    with suppress(OSError):
        state = task[0].stat().st_size, task[0].stat().st_mtime_ns
    return hashlib.sha256(ascii((task, state, __version__)).encode() + recipe).hexdigest()


def _remembered(journal: Path) -> dict[str, Outcome]:
    """The outcomes in an interrupted run's journal, by their keys."""
    done = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else []:
        with suppress(ValueError, TypeError, RecursionError):  # the last line may be cut short
            key, outcome = json.loads(line)
            done[key] = outcome
    return done


@contextmanager
def batch(
    job: Callable[..., Outcome],
    tasks: Sequence[Sequence[Any]],
    journal: Path,
    recipe: bytes,
    progress: Progress | None = None,
    scheduler: str | None = None,
    intact: Callable[[Outcome], bool] = lambda _: True,
) -> Iterator[Iterator[Outcome]]:
    """Run `job` on each task, and give the outcomes in order. A task is a file and further arguments.

    Outcomes go to `journal` as they come, until the context ends well. `recipe` is whatever else
    they depend on. A remembered outcome is used only if the files that it wrote are `intact`.
    """
    recipe = hashlib.sha256(recipe).digest()
    keys = [_key(task, recipe) for task in tasks]
    try:
        journal.parent.mkdir(parents=True, exist_ok=True)
        journal = journal.with_name(shortened(journal.name, 255))
        earlier = _remembered(journal)
        done = {key: earlier[key] for key in keys if key in earlier and intact(earlier[key])}
        # This run may overwrite what another wrote, so that run's outcomes are forgotten first.
        write_whole(journal, "\n".join(map(json.dumps, done.items())).encode())
        todo = [task for task, key in zip(tasks, keys, strict=True) if key not in done]
        with journal.open("a", buffering=1) as record, closing(_run(job, todo, scheduler)) as fresh:

            def outcomes() -> Iterator[Outcome]:
                for key in counted(keys, progress):
                    if key in done:
                        yield done.pop(key)
                        continue
                    outcome = next(fresh)
                    if "failure" not in outcome:  # a resumed run tries a refused file again
                        record.write(f"\n{json.dumps([key, outcome])}")
                    yield outcome
                next(fresh, None)  # lets joblib finish

            yield outcomes()
        journal.unlink()
    except OSError as error:
        raise DrusenStudioError(f"{journal.parent}: cannot be written: {error.strerror}") from error
