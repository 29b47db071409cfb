"""Decodes photographs and masks."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from drusenstudio.errors import InputError

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM")
SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm"})


@contextmanager
def _upright(file: str | PathLike[str]) -> Iterator[Image.Image]:
    try:
        with Image.open(file, formats=FORMATS) as image:
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except UnidentifiedImageError:
        raise InputError(f"{file}: not a JPEG, PNG, TIFF, BMP or PPM picture") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error


def read_photo(file: str | PathLike[str]) -> np.ndarray:
    """Return any picture as upright RGB uint8, (rows, cols, 3)."""
    with _upright(file) as image:
        if image.mode.startswith(("I", "F")):  # Pillow would clip these to white
            grey = _to_eight_bits(np.asarray(image))
            return np.repeat(grey[..., None], 3, axis=2)
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the depth really used, since cameras put 10 to 14 bits in 16-bit files."""
    if values.dtype.kind == "f":
        raise ValueError("floating-point pictures are not supported")
    depth = max(8, int(values.max()).bit_length())
    return np.rint(values.clip(0) * np.float32(255 / (2**depth - 1))).astype(np.uint8)


def pixel_digest(pixels: np.ndarray) -> str:
    """Equal for two files that show the same picture, whatever their tags or format."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()


def read_mask(file: str | PathLike[str], shape: tuple[int, int]) -> np.ndarray:
    """Return a 0/1, 0/255 or colour-on-black mask as bool, for a photograph of `shape`."""
    with _upright(file) as image:
        if image.format == "JPEG":
            raise ValueError("JPEG blurs a mask's edges; save it as PNG")
        if image.mode.startswith(("I", "F")):
            mask = np.asarray(image) != 0
        else:
            rgba = np.asarray(image.convert("RGBA"))
            mask = rgba[..., :3].any(axis=2) & (rgba[..., 3] != 0)
    if mask.shape != shape:
        raise InputError(
            f"{file}: the mask is {mask.shape[1]}x{mask.shape[0]} px, "
            f"but its photograph is {shape[1]}x{shape[0]} px"
        )
    return mask
