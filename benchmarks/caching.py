"""Lets many trial studies share the work of reading a photograph and computing its features."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from drusenstudio import Study
from drusenstudio.learning.retina import Retina
from drusenstudio.study import Arrival, Photo
from drusenstudio.study.photos import Photos

arrival = cache(Arrival.read)
retinas: dict[str, Retina] = {}
_new_retina = Photos._new_retina


def _shared_retina(photos: Photos, photo: Photo, *landmarks: tuple[float, float] | None) -> Retina:
    if photo.file not in retinas:
        retinas[photo.file] = _new_retina(photos, photo, *landmarks)
    return retinas[photo.file]


@contextmanager
def trial_study() -> Iterator[Study]:
    """An empty study that is thrown away afterwards. Each photograph's features take about 80 MB."""
    with (
        TemporaryDirectory() as scratch,
        patch.object(Photos, "_new_retina", _shared_retina),
        Study.create(Path(scratch, "study")) as study,
    ):
        yield study
