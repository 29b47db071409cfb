"""Reads a mask that is stored as pixels: a picture file, or ilastik's HDF5 export."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.fundus.limits import check_size
from drusenstudio.fundus.masks import BLANK, NUMBERED, Coding, MaskPicture, read_mask_picture

HDF5_SUFFIXES = frozenset({".h5", ".hdf5"})
_MOST_CLASSES = 16


def read_picture(file: Path, cut: int | None) -> MaskPicture:
    """Sort a mask's pixels into classes. A probability map is split at `cut`, or at a half."""
    if file.suffix.lower() not in HDF5_SUFFIXES:
        return read_mask_picture(file, cut)
    try:
        return _classes(_channels(file), cut or 128)
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise InputError(f"{file}: it cannot be read as ilastik's export: {error}") from error


def _channels(file: Path) -> np.ndarray:
    """The file's one picture, as (rows, cols, channels)."""
    import h5py  # type: ignore[import-untyped]

    with h5py.File(file, "r") as stored:
        own = (name for name in stored if isinstance(stored.get(name, getlink=True), h5py.HardLink))
        found = [stored[name] for name in own if isinstance(stored[name], h5py.Dataset)]
        if len(found) != 1 or found[0].external or found[0].is_virtual:
            raise ValueError("it must hold exactly one picture")
        (dataset,) = found
        axes = _axes(dataset)
        sizes = dict(zip(axes, dataset.shape, strict=True))
        rows, cols, channels = sizes["y"], sizes["x"], sizes.get("c", 1)
        if not 0 < dataset.size == rows * cols * channels or channels > _MOST_CLASSES:
            raise ValueError("it holds several slices, or too many classes")
        if dataset.dtype.kind not in "buif":
            raise ValueError("its values are not numbers")
        check_size(rows, cols)
        ordered = np.moveaxis(dataset[()], (axes.index("y"), axes.index("x")), (0, 1))
        return ordered.reshape(rows, cols, channels)


def _axes(dataset: Any) -> list[str]:
    if "axistags" in dataset.attrs:
        return [one["key"] for one in json.loads(dataset.attrs["axistags"])["axes"]]
    if dataset.ndim not in (2, 3):
        raise ValueError("it does not name its axes")
    return ["y", "x", "c"][: dataset.ndim]


def _classes(channels: np.ndarray, cut: int) -> MaskPicture:
    """Sort ilastik's channels into classes, whether they hold probabilities, labels or objects."""
    if not 0 <= channels.min() <= channels.max() < 2**32:
        raise ValueError("its values are negative or not finite")
    if (count := channels.shape[2]) > 1:  # numbered from 1, as in ilastik's Simple Segmentation
        likeliest = channels.argmax(axis=2).astype(np.uint8)
        return MaskPicture(likeliest, [str(one + 1) for one in range(count)])
    values = channels[..., 0]
    if values.dtype.kind == "f" and values.max() <= 1:
        likely = np.rint(values * 255) >= cut
        return MaskPicture(
            likely.view(np.uint8), [f"0-{cut - 1}", f"{cut}-255"], Coding.PROBABILITY
        )
    levels, places = np.unique(values, return_inverse=True)
    if len(levels) <= _MOST_CLASSES:
        names = [str(round(float(level))) for level in levels]
        return MaskPicture(places.reshape(values.shape).astype(np.uint8), names)
    if values.itemsize == 1 or levels[0]:
        raise ValueError(
            "it has too many values. Export the probabilities without converting them."
        )
    return MaskPicture((values > 0).view(np.uint8), [BLANK, NUMBERED], Coding.NUMBERED)
