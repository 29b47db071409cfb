"""Stores a bool mask as its bounding box and compressed bits."""

import struct
import zlib
from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.study.photos import Photo

_HEADER = struct.Struct("<4I")


@dataclass(frozen=True, eq=False)
class Region:
    """Bool `pixels`, with their top left corner at (row, col) of a photograph."""

    row: int
    col: int
    pixels: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, origin: tuple[int, int] = (0, 0)) -> "Region":
        """The smallest region that holds a bool mask."""
        col, row, cols, rows = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
        return cls(origin[0] + row, origin[1] + col, mask[row : row + rows, col : col + cols])

    @classmethod
    def within(
        cls, photo: Photo, mask: np.ndarray, origin: tuple[int, int] | None = None
    ) -> "Region":
        """A user's mask of the photograph's size, or a patch at `origin` that lies inside it."""
        mask = np.asarray(mask)
        if mask.dtype != bool:
            raise InputError(f"{photo.name}: a region must be a bool array, not {mask.dtype}")
        if origin is None:
            fits = mask.shape == photo.shape
        else:
            fits = (
                mask.ndim == 2
                and min(origin) >= 0
                and all(np.add(origin, mask.shape) <= photo.shape)
            )
        if not fits:
            raise InputError(
                f"{photo.name}: a region of {mask.shape} does not fit its {photo.shape}"
            )
        return cls.of(mask, origin or (0, 0))

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Region":
        row, col, rows, cols = _HEADER.unpack_from(stored)
        bits = np.frombuffer(zlib.decompress(stored[_HEADER.size :]), np.uint8)
        return cls(row, col, np.unpackbits(bits, count=rows * cols).reshape(rows, cols).view(bool))

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(self.row, self.col, *self.pixels.shape)
        return header + zlib.compress(np.packbits(self.pixels).tobytes(), 3)

    @property
    def box(self) -> tuple[slice, slice]:
        rows, cols = self.pixels.shape
        return slice(self.row, self.row + rows), slice(self.col, self.col + cols)

    def fill(self, canvas: np.ndarray, value: int) -> np.ndarray:
        """Set an array to a value within the region, in place, and return it."""
        np.copyto(canvas[self.box], canvas.dtype.type(value), where=self.pixels)
        return canvas

    def mask(self, shape: tuple[int, int]) -> np.ndarray:
        """The region as a bool mask of a whole photograph."""
        return self.fill(np.zeros(shape, bool), True)
