"""Writes files so that each is either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drusenstudio.errors import DrusenStudioError


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Yield a path to write. It takes `target`'s name only once it is complete and on disk."""
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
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
    with whole_file(target) as draft:
        draft.write_bytes(content)
