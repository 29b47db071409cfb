"""The DICOM picture that a Segmentation refers to: the original, or a new Secondary Capture."""

import hashlib
import io
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image, UnidentifiedImageError
from pydicom import Dataset as Dicom
from pydicom import uid

from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.formats.dicom_library import hd
from drusenstudio.names import subject_key
from drusenstudio.study import Study

UNSEALED = "2.25.0"
"""Stands for a UID until `seal` has derived it from the content."""

_JPEG = "ISO_10918_1"
_LOSSY_SYNTAXES = {
    uid.JPEGBaseline8Bit: _JPEG,
    uid.JPEGExtended12Bit: _JPEG,
    uid.JPEGLSNearLossless: "ISO_14495_1",
    uid.JPEG2000: "ISO_15444_1",
}
_TIME_OF_WRITING = (
    "ContentDate",
    "ContentTime",
    "ContributingEquipmentSequence",
    "DateOfSecondaryCapture",
    "InstanceCreationDate",
    "InstanceCreationTime",
    "TimeOfSecondaryCapture",
)
_IDENTITY = "SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"


def stored(dicom: Dicom) -> bytes:
    """The content of a DICOM file."""
    stream = io.BytesIO()
    dicom.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def seal(dicom: Dicom, study: Study) -> None:
    """Give an object UIDs that follow from its content, so that an archive keeps one copy of it."""
    for keyword in _TIME_OF_WRITING:
        dicom.pop(keyword, None)
    content = hashlib.sha256(stored(dicom)).hexdigest()
    dicom.SeriesInstanceUID = study.codes.uid("series", content)
    dicom.SOPInstanceUID = study.codes.uid("instance", content)
    dicom.file_meta.MediaStorageSOPInstanceUID = dicom.SOPInstanceUID


def read_original(file: Path) -> tuple[Dicom | None, str | None]:
    """A source file's tags if it is DICOM, and the method of its lossy compression.

    The method is None if the file shows no loss, and "" if it shows a loss but not its kind.
    """
    if not pydicom.misc.is_dicom(file):  # a DICOM file's preamble may be that of a TIFF
        try:
            with Image.open(file) as image:
                lossy = image.format in ("JPEG", "MPO") or "jpeg" in image.info.get(
                    "compression", ""
                )
                return None, _JPEG if lossy else None
        except UnidentifiedImageError:
            pass  # DICOM with no preamble
    tags = pydicom.dcmread(file, force=True, stop_before_pixels=True)
    method, flag = (
        _LOSSY_SYNTAXES.get(tags.file_meta.get("TransferSyntaxUID")),
        tags.get("LossyImageCompression"),
    )
    if flag == "00" and method != _JPEG:  # the other methods can be lossless
        return tags, None
    return tags, method or ("" if flag == "01" else None)


def can_be_referred_to(original: Dicom, item: Item) -> bool:
    """Whether the original has all of its UIDs, and the pixels that the masks were drawn on."""
    size = original.get("Rows"), original.get("Columns")
    return size == item.listed.photo.shape and all(original.get(name) for name in _IDENTITY)


def secondary_capture(
    dataset: Dataset, item: Item, pixels: np.ndarray, lossy: str | None
) -> hd.sc.SCImage:
    """Make a DICOM picture from the pixels alone, so that no tag of the original file leaks."""
    row, identified = item.listed, dataset.options.identified
    # A UID that both kinds of export shared would lead from the code to the patient.
    kind = "identified study" if identified else "coded study"
    visit = f"{subject_key(row.subject) or row.photo.file} {row.date} {item.subject or item.name}"
    capture = hd.sc.SCImage(
        pixels,
        "RGB",
        8,
        "PATIENT",
        study_instance_uid=dataset.study.codes.uid(kind, visit),
        series_instance_uid=UNSEALED,
        series_number=1,
        sop_instance_uid=UNSEALED,
        instance_number=1,
        manufacturer="DrusenStudio",
        patient_orientation=("L", "F"),
    )
    capture.SpecificCharacterSet = "ISO_IR 192"
    capture.PatientID, capture.PatientName = as_value(item.subject or item.name), ""
    capture["StudyDate"].value = item.date.replace("-", "")
    geometry = item.answer.geometry
    capture.Laterality = geometry.eye[:1].upper()
    capture.PatientIdentityRemoved = "NO" if identified else "YES"
    if not identified:
        capture.DeidentificationMethod = "Made from pixels; outside of field and found text blanked"
    if geometry.um_per_px:
        capture.PixelSpacing = [f"{geometry.um_per_px / 1000:.8g}"] * 2
    capture.LossyImageCompression = "00" if lossy is None else "01"
    if lossy:
        capture.LossyImageCompressionMethod = lossy
    return capture


def as_value(text: str) -> str:
    """Text as one DICOM value can hold it: within 64 characters, and with no backslash."""
    return text.replace("\\", "_")[:64]
