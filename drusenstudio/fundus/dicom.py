"""Reads a DICOM file's first frame, and the tags that say what it is and whose."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from os import PathLike
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import pixel_array

from drusenstudio.fundus.header import Header
from drusenstudio.fundus.limits import check_size, full_scale

warnings.filterwarnings("ignore", module="pydicom")  # they quote the values of tags

_REPORT, _OCT, _WIDEFIELD = "a report", "an OCT scan", "an ultra-widefield picture"
_PHOTOGRAPH_CLASSES = re.compile("Photograph|Secondary Capture|VL |Video")
_OTHER_CLASSES = {"Wide Field": _WIDEFIELD, "Tomography": _OCT, r"\bSR\b|Report|PDF|CDA": _REPORT}
_OTHER_MODALITIES = {
    **dict.fromkeys(("OPT", "OCT", "OPTENF", "OPTBSV"), _OCT),
    **dict.fromkeys(("DOC", "SR"), _REPORT),
    "FA": "an angiogram",
}
_OTHER_TYPES = {
    "OCT|OCTA": _OCT,
    r"F?FA|ICGA?|FLUORESCEIN|INDOCYANINE|ANGIOGRA\w+": "an angiogram",
    "F?AF|BAF|AUTO ?FLUORESCENCE": "an autofluorescence picture",
    "N?IR|INFRA ?RED": "an infrared picture",
    "MONTAGE": "a montage of several fields",
    "REPORT": _REPORT,
}
_RED_FREE = re.compile(r"\bRED ?FREE\b")
_ANGLES_DEG = 11, 85
_SYNTAXES: dict[object, uid.UID] = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


@contextmanager
def _opened(file: str | PathLike[str]) -> Iterator[pydicom.Dataset]:
    """Open a DICOM file, turning any failure to read or decode it into a ValueError."""
    try:
        dataset = pydicom.dcmread(file, force=True, defer_size="1 MB")
        if "TransferSyntaxUID" not in dataset.file_meta:  # its pixels are then not compressed
            dataset.file_meta.TransferSyntaxUID = _SYNTAXES[dataset.original_encoding]
        yield dataset
    except Exception as error:  # pydicom and its decoders raise a dozen unrelated types
        raise ValueError(f"unreadable DICOM: {str(error).partition(chr(10))[0][:200]}") from error


def read_pixels(file: str | PathLike[str]) -> np.ndarray:
    """Decode the first frame as uint8, either grey (rows, cols) or RGB (rows, cols, 3)."""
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
    """Scale grey values to between 0 and 1, by the file's window if it has one."""
    if dataset.get("WindowWidth") is None or dataset.get("WindowCenter") is None:
        return values / top
    centre, width = (float(np.ravel(x)[0]) for x in (dataset.WindowCenter, dataset.WindowWidth))
    return np.clip(
        (apply_modality_lut(values, dataset) - centre + 0.5) / max(width - 1, 1) + 0.5, 0, 1
    )


def read_header(file: str | PathLike[str]) -> Header:
    """Read what the tags say of the picture. A tag that is absent or malformed is left out."""
    with _opened(file) as dataset:
        frames = _numbers(dataset, "NumberOfFrames", 1) or [1]
        return Header(
            _subject_and_visit(dataset) | _scale(dataset),
            _other_kind(dataset),
            red_free=bool(_RED_FREE.search(_words(dataset, "ImageType"))),
            frames=int(frames[0]),
            is_dicom=True,
        )


def _numbers(dataset: pydicom.Dataset, name: str, count: int) -> list[float]:
    """A tag's values if they are `count` positive numbers, and otherwise none."""
    with suppress(ValueError, TypeError, OverflowError):
        values = [float(one) for one in np.ravel(dataset.get(name, ()))]
        if len(values) == count and all(1e-9 < one < 1e9 for one in values):
            return values
    return []


def _words(dataset: pydicom.Dataset, name: str) -> str:
    return " ".join(re.findall("[A-Z]+", str(dataset.get(name) or "").upper()))


def _other_kind(dataset: pydicom.Dataset) -> str:
    """What the tags call the picture if it is no ordinary fundus photograph, and otherwise ""."""
    stored_as = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    # A maker's private class has no name, and is judged by its other tags and its pixels.
    name = getattr(stored_as, "name", "")
    for sign, kind in _OTHER_CLASSES.items():
        if re.search(sign, name):
            return kind
    if "Storage" in name and not _PHOTOGRAPH_CLASSES.search(name):
        return f"no photograph ({name})"
    if (modality := _words(dataset, "Modality")) in _OTHER_MODALITIES:
        return _OTHER_MODALITIES[modality]
    said = _words(dataset, "ImageType")
    # A colour photograph is often filed in the series of the angiogram that followed it.
    if dataset.get("SamplesPerPixel") == 1 and not _RED_FREE.search(said):
        described = _words(dataset, "SeriesDescription")
        said += "" if _RED_FREE.search(described) else f" {described}"
    for sign, kind in _OTHER_TYPES.items():
        if re.search(rf"\b({sign})\b", said):
            return kind
    angle = _numbers(dataset, "HorizontalFieldOfView", 1)
    return _WIDEFIELD if angle and angle[0] > _ANGLES_DEG[1] else ""


def _subject_and_visit(dataset: pydicom.Dataset) -> dict[str, Any]:
    side = str(dataset.get("ImageLaterality") or dataset.get("Laterality"))
    tags: dict[str, Any] = {
        "subject": str(dataset.get("PatientID") or ""),
        "dicom_eye": side if side in ("R", "L") else "",
    }
    # Later ones win, as they are nearer to the moment of the photograph.
    for name in ("ContentDate", "StudyDate", "AcquisitionDate", "AcquisitionDateTime"):
        with suppress(ValueError):
            day = datetime.strptime(str(dataset.get(name))[:8], "%Y%m%d")
            tags["date"] = day.date().isoformat()
    return tags


def _scale(dataset: pydicom.Dataset) -> dict[str, Any]:
    tags: dict[str, Any] = {}
    if spacing := _numbers(dataset, "PixelSpacing", 2):
        tags["dicom_um_per_px"] = 1000 * math.sqrt(math.prod(spacing))
    if sides := spacing or _numbers(dataset, "PixelAspectRatio", 2):
        tags["dicom_pixel_aspect"] = round(sides[0] / sides[1], 3) or None
    angle = _numbers(dataset, "HorizontalFieldOfView", 1)
    if angle and _ANGLES_DEG[0] <= angle[0] <= _ANGLES_DEG[1]:
        tags["field_angle_deg"] = angle[0]
    return tags
