"""Decodes photographs."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from drusenstudio.errors import InputError
from drusenstudio.fundus.header import Header
from drusenstudio.fundus.limits import MOST_PIXELS, check_size, full_scale

File = str | PathLike[str]

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".dcm", ".dicom"}
)
_UNSUPPORTED = {".heic", ".heif", ".webp", ".avif", ".jp2", ".dng", ".cr2", ".cr3", ".nef"}

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM")
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"BM", b"P5", b"P6")
# With no preamble, a file starts with one of the first tags of group 2 or 8, in either byte order.
_DICOM_WITHOUT_PREAMBLE = re.compile(rb"[\x02\x08]\0[\0-\x20]\0|\0\x08\0[\0-\x20]")
_MOST_PAGES = 1000
_BITS_PER_SAMPLE = 258  # the TIFF tag

Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, 4 * MOST_PIXELS)  # ours comes first


def _start(file: File, length: int = 132) -> bytes:
    with open(file, "rb") as stream:
        return stream.read(length)


def _is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM" or bool(_DICOM_WITHOUT_PREAMBLE.match(start))


def is_picture(file: Path) -> bool:
    """Whether a file met in a folder is meant as a photograph. DICOM files have any suffix."""
    suffix = file.suffix.lower()
    if suffix in SUFFIXES | _UNSUPPORTED:  # the second kind is then refused by name
        return True
    if file.name.upper() == "DICOMDIR":
        return False
    unnamed = not suffix[1:].isalpha()
    try:
        start = _start(file)
    except OSError:
        return unnamed  # so that reading it reports the cause
    if unnamed:
        return _is_dicom(start) or start.startswith(_SIGNATURES)
    # Four bytes could start any binary file, so a DICOM UID must follow them.
    return start[128:132] == b"DICM" or (
        _is_dicom(start) and b"1.2.840.10008." in _start(file, 512)
    )


@contextmanager
def explained(file: File) -> Iterator[None]:
    """Turn a failure to read a picture into an InputError that names the file and the cause."""
    try:
        yield
    except UnidentifiedImageError:
        raise InputError(f"{file}: not a JPEG, PNG, TIFF, BMP, PPM or DICOM picture") from None
    except Image.DecompressionBombError:
        raise InputError(f"{file}: past the limit of {MOST_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def upright(file: File) -> Iterator[tuple[Image.Image, np.ndarray | None]]:
    """Open a picture and turn it upright by its EXIF tag.

    Gives the picture, and its 16-bit values if Pillow's eight bits would lose them, or else None.
    """
    with Image.open(file, formats=_FORMATS) as image:
        check_size(image.height, image.width)
        layout = f"{image.tile} {getattr(image, 'tag_v2', {}).get(_BITS_PER_SAMPLE)}"
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F":
            raise ValueError("floating-point pictures are not supported")
        if image.mode.startswith("I"):
            yield image, np.asarray(image).clip(0, 2**16 - 1)
        elif (
            any(sign in layout for sign in (";16B", "(16, 16", "'RGB', 65535"))
            and np.asarray(image.convert("RGB")).max() < 65
        ):  # 16-bit colour, of which the camera used 14 bits or fewer
            yield image, _deep_colour(file, image)
        else:
            yield image, None


def _deep_colour(file: File, high_bytes: Image.Image) -> np.ndarray:
    """Read 16-bit colour with OpenCV, and check it against the top bytes that Pillow has read."""
    # Asked for RGB directly, OpenCV 4.11 misreads 16-bit TIFFs.
    bgr = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    values = None if bgr is None else bgr[..., ::-1]
    expected = np.asarray(high_bytes.convert("RGB"))
    if (
        values is None
        or values.shape != expected.shape
        or np.abs(values // 256 - expected.astype(np.int16)).max() > 1
    ):
        raise ValueError("this layout of 16-bit colour is not supported; save it as PNG")
    return values


def read_photo(file: File) -> np.ndarray:
    """Return any picture as upright RGB uint8, (rows, cols, 3)."""
    with explained(file):
        if _is_dicom(_start(file)):
            from drusenstudio.fundus.dicom import read_pixels

            pixels = read_pixels(file)
        else:
            with upright(file) as (image, deep):
                pixels = (
                    np.array(image if image.mode == "RGB" else image.convert("RGB"))
                    if deep is None
                    else _to_eight_bits(deep)
                )
    return (
        np.ascontiguousarray(pixels)
        if pixels.ndim == 3
        else np.repeat(pixels[..., None], 3, axis=2)
    )


def read_header(file: File) -> Header:
    """What a file says of itself, without decoding its pixels."""
    with explained(file):
        if _is_dicom(_start(file)):
            from drusenstudio.fundus import dicom

            return dicom.read_header(file)
        with Image.open(file, formats=_FORMATS) as image:
            return Header(frames=_pages(image))


def _pages(image: Image.Image) -> int:
    """How many pictures a file holds. A smaller copy, such as a preview, does not count."""
    size, pages = image.size, 1
    if image.format == "PNG":
        return int(getattr(image, "n_frames", 1))
    with suppress(Exception):  # the last page ends the count, and so does a damaged one
        for page in range(1, _MOST_PAGES):
            image.seek(page)
            pages += image.width > 0.6 * size[0]
    return pages


def _to_eight_bits(values: np.ndarray) -> np.ndarray:
    return np.rint(values * np.float32(255 / full_scale(values))).astype(np.uint8)


def pixel_digest(pixels: np.ndarray) -> str:
    """Equal for two files that show the same picture, whatever their tags or format."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()
