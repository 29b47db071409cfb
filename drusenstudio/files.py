"""Writes files and folders so that each is either whole or absent."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from drusenstudio.errors import DrusenStudioError


def shortened(name: str, most_bytes: int) -> str:
    """Cut a file's name to `most_bytes`. A name that is cut ends in a digest, to keep it unique."""
    if len(stored := os.fsencode(name)) <= most_bytes:
        return name
    start = stored[: most_bytes - 9].decode(errors="ignore")
    return f"{start}~{hashlib.sha256(stored).hexdigest()[:8]}"


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Yield a path to write. It takes `target`'s name only once it is complete and on disk."""
    draft = target.with_name(f".{shortened(target.name, 200)}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DrusenStudioError(
            f"{target}: cannot be written: {error.strerror or error}"
        ) from error


def write_whole(target: Path, content: bytes) -> None:
    """Write a file so that a crash leaves either all of `content` or what was there before."""
    with whole_file(target) as draft:
        draft.write_bytes(content)


@contextmanager
def whole_folder(out: Path) -> Iterator[Path]:
    """Yield a folder to fill. It takes the name of `out`, which must be absent or empty, at the end.

    Drafts that killed programs left beside it are deleted first.
    """
    out = out.resolve()
    draft = out.with_name(f"{shortened(out.name, 200)}.incomplete-{os.getpid()}")
    try:
        if out.exists() and any(out.iterdir()):
            raise DrusenStudioError(f"{out}: the folder is not empty. Choose a new one.")
        out.parent.mkdir(parents=True, exist_ok=True)
        _clear_abandoned(draft)
        with _owning(draft):
            draft.mkdir()
            yield draft
            if out.exists():
                out.rmdir()
            draft.rename(out)
    except OSError as error:
        raise DrusenStudioError(f"{out}: cannot be written: {error.strerror}") from error


def _lock_of(draft: Path) -> Path:
    return draft.with_name(f".{draft.name}.lock")


@contextmanager
def _owning(draft: Path) -> Iterator[None]:
    """Hold a draft's lock, which goes when the process does, and delete what is left at the end."""
    from filelock import FileLock

    lock = FileLock(_lock_of(draft))
    lock.acquire(blocking=False)
    try:
        yield
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()
        if not draft.exists():
            _lock_of(draft).unlink(missing_ok=True)


def _clear_abandoned(draft: Path) -> None:
    """Delete the drafts beside this one that nobody is writing.

    A folder is known for a draft by its lock, or by having this draft's name with another number.
    """
    for other in list(draft.parent.glob("*.incomplete-*")):
        named = re.fullmatch(r"\.incomplete-\d+", other.suffix)
        if named and (other.stem == draft.stem or _lock_of(other).exists()):
            with suppress(OSError), _owning(other):  # a lock that is held raises TimeoutError
                pass
