"""Reads a binary DICOM Segmentation of one photograph."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pydicom import dcmread
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.uid import SegmentationStorage

from drusenstudio.exchange.importing.masks.model import CANNOT_GRADE, Mask, Patch, Shape
from drusenstudio.fundus.masks import check_mask_size
from drusenstudio.names import folded


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except (InvalidDicomError, BytesLengthException, RuntimeError, EOFError, struct.error) as error:
        raise ValueError(f"it is damaged, or no DICOM file ({error})") from error


def read(file: Path) -> list[Mask] | None:
    """The file's one mask, or None for a DICOM file that is no segmentation."""
    with _as_value_errors(), warnings.catch_warnings(action="ignore"):
        dicom = dcmread(file, stop_before_pixels=True)
        if dicom.get("SOPClassUID") != SegmentationStorage:
            return None
        if dicom.SegmentationType != "BINARY":
            raise ValueError("only a binary segmentation can be read")
        labels = {int(one.SegmentNumber): str(one.SegmentLabel) for one in dicom.SegmentSequence}
        own = dicom.get("Manufacturer") == "DrusenStudio"
        predicted = own and dicom.get("ContentLabel") != "APPROVED"
        unapproved = [
            str(one.SegmentLabel)
            for one in dicom.SegmentSequence
            if predicted and one.get("SegmentAlgorithmType") == "AUTOMATIC"
        ]
    names = list(labels.values())
    graded = [name for name in names if folded(name) != CANNOT_GRADE] if own else None
    patches = partial(_patches, file, labels)
    return [Mask(file, [file.stem], names, patches, graded=graded, unapproved=unapproved)]


def _patches(file: Path, labels: dict[int, str], shape: Shape) -> Iterator[Patch]:
    with _as_value_errors():
        dicom = dcmread(file)
        check_mask_size(file, (dicom.Rows, dicom.Columns), shape)
        numbers = []
        for frame in dicom.PerFrameFunctionalGroupsSequence:
            shared = "SegmentIdentificationSequence" not in frame
            groups = dicom.SharedFunctionalGroupsSequence[0] if shared else frame
            numbers.append(int(groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber))
        if len(set(numbers)) < len(numbers):
            raise ValueError("it segments several pictures, and a mask must be for one")
        for number, pixels in zip(numbers, dicom.pixel_array.reshape(-1, *shape), strict=True):
            yield Patch(labels[number], pixels > 0)
