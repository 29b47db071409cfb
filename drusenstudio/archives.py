"""The container for models and packs: a NumPy .npz of plain arrays, with a JSON header."""

import io
import json
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from drusenstudio.errors import InputError

Content = TypeVar("Content")

_LARGEST_BYTES = 2**30
_SIGNS_OF_DAMAGE = (
    EOFError,
    KeyError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def pack(arrays: Mapping[str, Any], about: Mapping[str, Any], kind: str, version: int) -> bytes:
    """The content of an archive that holds `arrays`, with `about` in its header."""
    stored = io.BytesIO()
    header = json.dumps({"kind": kind, "format": version, "about": about})
    np.savez_compressed(stored, header=np.array(header), **arrays)
    return stored.getvalue()


def unpack(stored: bytes, kind: str, version: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Read an archive's arrays and its `about`. Its format may be `version` or older.

    Raises ValueError, with the cause, for anything but a whole archive of this kind.
    """
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(stored), allow_pickle=False) as archive:
            assert archive.zip
            if sum(member.file_size for member in archive.zip.infolist()) > _LARGEST_BYTES:
                raise ValueError
            arrays = dict(archive)
        header = json.loads(str(arrays.pop("header")))
        right_kind, newer = header["kind"] == kind, header["format"] > version
        about = dict(header["about"])
    except _SIGNS_OF_DAMAGE:
        raise ValueError(f"damaged, or not a {kind}") from None
    if not right_kind:
        raise ValueError(f"not a {kind}")
    if newer:
        raise ValueError(f"a newer DrusenStudio wrote this {kind}. Update DrusenStudio to use it.")
    return arrays, about


def read_archive(file: Path, from_bytes: Callable[[bytes], Content]) -> Content:
    """Read a file with `from_bytes`, turning any failure into an InputError that names it."""
    try:
        return from_bytes(file.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
