"""Masks as picture files."""

import io

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from drusenstudio.errors import InputError
from drusenstudio.fundus.reading import File, explained, upright
from drusenstudio.labels import Mark

_LEVELS = np.array([0, 255, 0, 128], np.uint8)
"""An exported mask's grey level for each Mark. _NOTE in the PNG says that 128 is meant so."""
_NOTE = "Levels", "0 background, 128 cannot grade, 255 drusen"


def marks_as_png(marks: np.ndarray) -> bytes:
    stored, note = io.BytesIO(), PngInfo()
    note.add_text(*_NOTE)
    Image.fromarray(_LEVELS[marks]).save(stored, "PNG", pnginfo=note, compress_level=3)
    return stored.getvalue()


def check_mask_size(file: File, found: tuple[int, ...], shape: tuple[int, int]) -> None:
    if found != shape:
        raise InputError(
            f"{file}: the mask is {found[1]}x{found[0]} px, but its photograph is {shape[1]}x{shape[0]} px"
        )


def read_mask(file: File, shape: tuple[int, int]) -> np.ndarray:
    """The drusen of `read_marks`, as bool."""
    return read_marks(file, shape) == Mark.LESION.value


def read_marks(file: File, shape: tuple[int, int]) -> np.ndarray:
    """A mask in one ink on black, on transparency or on palette entry 0, as uint8 marks."""
    with explained(file), upright(file) as (image, deep):
        if image.format == "JPEG" or "jpeg" in str(image.info.get("compression")):
            raise ValueError("JPEG blurs a mask's edges; save it as PNG")
        if image.info.get(_NOTE[0]) == _NOTE[1] and image.mode == "L":
            levels = np.asarray(image)
            marks = np.where(
                levels == _LEVELS[Mark.CANNOT_GRADE], np.uint8(Mark.CANNOT_GRADE), levels > 0
            )
        else:
            marks = _inked(image, deep).view(np.uint8)
    check_mask_size(file, marks.shape, shape)
    return marks


def _inked(image: Image.Image, deep: np.ndarray | None) -> np.ndarray:
    if deep is not None:
        return np.atleast_3d(deep).max(axis=2) > 0
    if image.mode in ("1", "L") and not image.has_transparency_data:  # the usual kind: far quicker
        return _above_the_blur(np.asarray(image.convert("L")))
    rgba = np.asarray(image.convert("RGBA"))
    colour, alpha = rgba[..., 0] | rgba[..., 1] | rgba[..., 2], rgba[..., 3]
    if alpha.min() == 0 and not colour[alpha > 0].any():  # black ink on a clear layer
        return alpha > alpha.max() // 2
    if image.mode == "P" and colour.all() and alpha.all():
        return np.asarray(image) > 0
    brightest = np.maximum(np.maximum(rgba[..., 0], rgba[..., 1]), rgba[..., 2])
    return _above_the_blur(np.minimum(brightest, alpha))


def _above_the_blur(strength: np.ndarray) -> np.ndarray:
    """Any ink counts, unless many levels show that the edges were smoothed."""
    smoothed = np.count_nonzero(Image.fromarray(strength).histogram()) > 16
    inked = strength > (strength.max() // 2 if smoothed else 0)
    if np.count_nonzero(inked) > 0.8 * inked.size:
        raise ValueError("the mask covers nearly all of the picture. Its background must be black.")
    return inked
