"""Reads a DICOM file's first frame, and the tags that describe an eye."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from os import PathLike
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import pixel_array

from drusenstudio.fundus.limits import check_size, full_scale

warnings.filterwarnings("ignore", module="pydicom")  # they quote the values of tags


@contextmanager
def _opened(file: str | PathLike[str]) -> Iterator[pydicom.Dataset]:
    try:
        yield pydicom.dcmread(file, force=True, defer_size="1 MB")
    except Exception as error:  # pydicom and its decoders raise a dozen unrelated types
        raise ValueError(f"unreadable DICOM: {str(error).partition(chr(10))[0][:200]}") from error


def read_pixels(file: str | PathLike[str]) -> np.ndarray:
    """Uint8, grey or RGB."""
    with _opened(file) as dataset:
        if "Rows" not in dataset or "PixelData" not in dataset:
            raise ValueError("it holds no picture, or is cut short")
        check_size(dataset.Rows, dataset.Columns)
        values, top = pixel_array(dataset, index=0), 2**dataset.BitsStored - 1
        kind = dataset.PhotometricInterpretation
        if dataset.BitsStored == 16:  # as in any 16-bit file, only the lower bits may be in use
            top = full_scale(values)
        if kind == "PALETTE COLOR":
            values = apply_color_lut(values, dataset)[..., :3]
            top = np.iinfo(values.dtype).max
        elif kind.startswith("MONOCHROME"):
            values = _windowed(values, dataset, top) * top
            values = top - values if kind == "MONOCHROME1" else values
        if values.dtype == np.uint8 and top == 255:
            return values
        return np.rint(np.clip(values * np.float32(255 / top), 0, 255)).astype(np.uint8)


def _windowed(values: np.ndarray, dataset: pydicom.Dataset, top: int) -> np.ndarray:
    """From 0 to 1."""
    if dataset.get("WindowWidth") is None or dataset.get("WindowCenter") is None:
        return values / top
    centre, width = (float(np.ravel(x)[0]) for x in (dataset.WindowCenter, dataset.WindowWidth))
    return np.clip(
        (apply_modality_lut(values, dataset) - centre + 0.5) / max(width - 1, 1) + 0.5, 0, 1
    )


def read_tags(file: str | PathLike[str]) -> dict[str, Any]:
    """Named as in `Details`. A tag that is absent or malformed is left out."""
    with _opened(file) as dataset:
        side = str(dataset.get("ImageLaterality") or dataset.get("Laterality"))
        tags: dict[str, Any] = {
            "subject": str(dataset.get("PatientID") or ""),
            "eye": side if side in ("R", "L") else "",
        }
        # Later ones win, as they are nearer to the moment of the photograph.
        for name in ("ContentDate", "StudyDate", "AcquisitionDate", "AcquisitionDateTime"):
            with suppress(ValueError):
                tags["date"] = (
                    datetime.strptime(str(dataset.get(name))[:8], "%Y%m%d").date().isoformat()
                )
        with suppress(ValueError, TypeError):
            down, across = map(float, dataset.get("PixelSpacing", ()))
            if 0 < down <= 1.02 * across <= 1.04 * down:  # the grid needs square pixels
                tags["dicom_um_per_px"] = 500 * (down + across)
        return tags
