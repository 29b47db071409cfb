"""Reads ImageJ's ROI files, and the zip files in which its ROI Manager saves a photograph's ROIs."""

import re
import struct
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from roifile import ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from drusenstudio.exchange.importing.masks import shapes
from drusenstudio.exchange.importing.masks.model import Mask, Patch, Shape

_UNNAMED = "unnamed"
_AREAS = ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED
_NOTES = ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE


def read(file: Path, most_bytes: int) -> list[Mask] | None:
    """The file's one mask, or None for a zip file that holds no ROIs."""
    try:
        contents = _unpacked(file, most_bytes) if _is_zip(file) else [file.read_bytes()]
        rois = [one for one in map(ImagejRoi.frombytes, contents) if one.subtype not in _NOTES]
        found = [(_label(roi, file), _rings(roi), roi.roitype) for roi in rois]
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError) as error:
        raise ValueError(str(error)) from error
    # A set that has kept the name RoiSet.zip is its folder's.
    name = re.sub(r"(?i)(^|[ _.-])(roiset|rois?)$", "", file.stem)
    labels = [label for label, *_ in found]
    return [Mask(file, [name], labels, partial(_patches, found))] if contents else None


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _unpacked(file: Path, most_bytes: int) -> list[bytes]:
    with zipfile.ZipFile(file) as archive:
        members = [
            one
            for one in archive.infolist()
            if one.filename.lower().endswith(".roi") and not Path(one.filename).name.startswith(".")
        ]
        if sum(one.file_size for one in members) > most_bytes:
            raise ValueError(f"it unpacks to more than {most_bytes // 10**6} MB")
        return [archive.read(one) for one in members]


def _label(roi: ImagejRoi, file: Path) -> str:
    """An ROI's name without the numbers that ImageJ adds, or "unnamed" if ImageJ made it up."""
    name = re.sub(r"(^|-)[\d-]+$", "", roi.name.strip())
    return _UNNAMED if not name or roi.name == file.stem else name


def _rings(roi: ImagejRoi) -> list[np.ndarray]:
    """The closed outlines of an ROI, of which a point or a line has none."""
    if roi.roitype not in _AREAS:
        return []
    if roi.roitype == ROI_TYPE.OVAL:
        across, down = (roi.right - roi.left) / 2, (roi.bottom - roi.top) / 2
        return [shapes.ellipse_points(roi.left + across, roi.top + down, across, down, 0)]
    return list(roi.coordinates(multi=True))


def _patches(found: list[tuple[str, list[np.ndarray], ROI_TYPE]], shape: Shape) -> list[Patch]:
    return shapes.largest_first(
        _filled(label, rings, shape) if rings else shapes.no_area(label, kind.name.lower())
        for label, rings, kind in found
    )


def _filled(label: str, rings: list[np.ndarray], shape: Shape) -> Patch:
    """Fill an ROI's rings. In a composite ROI, a ring within another is a hole."""
    for ring in rings:
        shapes.require_in_picture(ring, shape)
    patches = [shapes.polygon(label, shape, ring) for ring in rings]
    if len(patches) == 1:
        return patches[0]
    whole = np.zeros(shape, bool)
    for patch in patches:
        window = whole[patch.top :, patch.left :][: len(patch.pixels), : patch.pixels.shape[1]]
        window ^= patch.pixels[: len(window), : window.shape[1]]
    return shapes.cropped(label, whole)
