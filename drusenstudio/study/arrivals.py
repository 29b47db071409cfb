"""A photograph's file, read and described before it enters a study."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from drusenstudio.errors import InputError
from drusenstudio.fundus.field import Field, resize
from drusenstudio.fundus.reading import pixel_digest
from drusenstudio.fundus.recognising import recognise
from drusenstudio.fundus.survey import Survey, take_survey
from drusenstudio.grading.details import Details
from drusenstudio.learning.features import compute_signature

_THUMBNAIL_PX = 112


@dataclass(frozen=True, eq=False)
class Arrival:
    """A file that has been read and described, but is not yet in a study."""

    path: Path
    content: bytes
    pixels_sha256: str
    field: Field
    signature: np.ndarray
    survey: Survey
    details: Details
    thumbnail: bytes
    note: str = ""  # what else the file holds that was left out

    @classmethod
    def read(cls, path: Path, red_free: bool = False) -> "Arrival":
        """Read a fundus photograph. `red_free` is the user's word that a grey one is red-free."""
        fundus = recognise(path, red_free)
        pixels, field = fundus.pixels, fundus.field
        picture = field.to_working(pixels)
        scale = _THUMBNAIL_PX / max(field.working_shape)
        small = resize(picture, tuple(round(side * scale) for side in field.working_shape))
        thumbnail = io.BytesIO()
        Image.fromarray(small).save(thumbnail, "JPEG", quality=88)
        signature = compute_signature(picture, field.working_mask())
        return cls(
            path,
            read_content(path),
            pixel_digest(pixels),
            field,
            signature,
            take_survey(picture, field),
            Details.checked(**fundus.details),
            thumbnail.getvalue(),
            fundus.note,
        )


def read_content(path: Path) -> bytes:
    """A file's bytes. Raises InputError, which names the file and the cause."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
