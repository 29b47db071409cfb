"""DICOM Segmentation objects, each beside the picture that it refers to."""

import hashlib
import warnings
from datetime import datetime
from pathlib import Path

import numpy as np
from pydicom import Dataset as Dicom
from pydicom.sr.coding import Code

from drusenstudio import __version__
from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.formats.dicom_library import hd
from drusenstudio.exchange.exporting.formats.dicom_source import (
    UNSEALED,
    as_value,
    can_be_referred_to,
    read_original,
    seal,
    secondary_capture,
    stored,
)
from drusenstudio.exchange.exporting.manifest import Files, Manifest
from drusenstudio.labels import ATROPHY, DRUSEN
from drusenstudio.names import folded
from drusenstudio.parallel import Progress

_OWN_SCHEME = "99DRUSENSTUDIO"
_FINDING = Code("49755003", "SCT", "Morphologically Abnormal Structure")
_RETINA = Code("5665001", "SCT", "Retina")
_CANNOT_GRADE = Code("UNGRADABLE", _OWN_SCHEME, "Cannot be graded")
_SNOMED = {
    DRUSEN: Code("247153005", "SCT", "Retinal drusen"),
    ATROPHY: Code("13331008", "SCT", "Atrophy"),
    "haemorrhage": Code("50960005", "SCT", "Hemorrhage"),
}
_BOOSTING = hd.AlgorithmIdentificationSequence(
    "DrusenStudio", Code("123110", "DCM", "Artificial Intelligence"), __version__
)


def _code(lesion: str) -> Code:
    """A lesion's SNOMED CT code, or else a private one that is the same in every study."""
    own = hashlib.sha256(folded(lesion).encode()).hexdigest()[:16].upper()
    return _SNOMED.get(lesion, Code(own, _OWN_SCHEME, as_value(lesion)))


def _segments(item: Item) -> tuple[np.ndarray, list[hd.seg.SegmentDescription]]:
    """One segment for each lesion that goes out, even if it is empty, and then cannot grade."""
    # An imported mask may have had a model's help, so only a blinded grading counts as manual.
    manual = item.approval is not None and item.approval.assisted is False
    by_grader = "MANUAL" if manual else "SEMIAUTOMATIC"
    segments = [
        (
            item.mask(lesion),
            "Drusen" if lesion == DRUSEN else as_value(lesion),
            _code(lesion),
            "AUTOMATIC" if lesion in item.unapproved else by_grader,
        )
        for lesion in item.outlined
    ]
    if (unknown := item.cannot_grade).any():
        how = by_grader if item.approval else "AUTOMATIC"
        segments.append((unknown, "Cannot grade", _CANNOT_GRADE, how))
    descriptions = [
        hd.seg.SegmentDescription(
            number,
            label,
            _FINDING,
            code,
            how,
            None if how == "MANUAL" else _BOOSTING,
            anatomic_regions=[_RETINA],
        )
        for number, (_, label, code, how) in enumerate(segments, 1)
    ]
    return np.stack([mask for mask, *_ in segments], axis=-1)[None], descriptions


def _segmentation(dataset: Dataset, item: Item, capture: Dicom) -> hd.seg.Segmentation:
    masks, descriptions = _segments(item)
    segmentation = hd.seg.Segmentation(
        [capture],
        masks,
        "BINARY",
        descriptions,
        series_instance_uid=UNSEALED,
        series_number=2,
        sop_instance_uid=UNSEALED,
        instance_number=1,
        manufacturer="DrusenStudio",
        manufacturer_model_name="DrusenStudio",
        software_versions=__version__,
        device_serial_number="none",
        content_label=item.status.upper(),
        series_description=f"{'Drusen' if item.outlined == [DRUSEN] else 'Lesions'}, {item.status}",
        omit_empty_frames=False,
        specific_character_set="ISO_IR 192",
    )
    segmentation.PatientOrientation = capture.PatientOrientation
    if "PixelSpacing" in capture:
        measures = Dicom()
        measures.PixelSpacing = capture.PixelSpacing
        measures.SliceThickness = capture.PixelSpacing[0]  # nominal: readers need one
        segmentation.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence = [measures]
    dimensions = dataset.study.codes.uid("dimensions", capture.SOPInstanceUID)
    for element in segmentation.iterall():
        if element.keyword == "DimensionOrganizationUID":
            element.value = dimensions
    return segmentation


def _refer_to(original: Dicom, segmentation: hd.seg.Segmentation) -> None:
    """Point a Segmentation at the original's first frame, in place of the Secondary Capture."""
    (series,) = segmentation.ReferencedSeriesSequence
    series.SeriesInstanceUID = original.SeriesInstanceUID
    for element in list(segmentation.iterall()):
        if element.keyword in ("ReferencedInstanceSequence", "SourceImageSequence"):
            for reference in element.value:
                reference.ReferencedSOPClassUID = original.SOPClassUID
                reference.ReferencedSOPInstanceUID = original.SOPInstanceUID
                if (
                    element.keyword == "SourceImageSequence"
                    and (original.get("NumberOfFrames") or 1) > 1
                ):
                    reference.ReferencedFrameNumber = 1


def _seal_dated(segmentation: Dicom, dataset: Dataset, item: Item) -> None:
    """Give a Segmentation its UIDs, and then its date: that of the approval, or else now.

    The date comes second, so that exporting the same masks again gives the same UIDs.
    """
    seal(segmentation, dataset.study)
    made = (
        datetime.fromisoformat(item.approval.time).astimezone() if item.approval else datetime.now()
    )
    segmentation.ContentDate, segmentation.ContentTime = f"{made:%Y%m%d}", f"{made:%H%M%S}"


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    """Write each photograph as DICOM in `images/`, and its masks in `segmentations/`."""

    def make(item: Item) -> Files:
        pixels = dataset.pixels(item)  # first, so that a damaged copy is reported as such
        file = dataset.study.library.original(item.listed.photo)
        original, lossy = read_original(file)
        capture = secondary_capture(dataset, item, pixels, lossy)
        if not dataset.options.identified:
            original = None
        if original and original.get("StudyInstanceUID"):
            original.decode()  # its text is stored again as UTF-8
            capture.copy_patient_and_study_information(original)
        seal(capture, dataset.study)
        segmentation = _segmentation(dataset, item, capture)
        if original and can_be_referred_to(original, item):
            _refer_to(original, segmentation)
            picture = file.read_bytes()
        else:
            picture = stored(capture)
        _seal_dated(segmentation, dataset, item)
        return {
            "photo": (f"images/{item.name}.dcm", picture),
            "mask": (f"segmentations/{item.name}.dcm", stored(segmentation)),
        }

    # The warnings are about the empty patient name.
    with Manifest(dataset, folder) as manifest, warnings.catch_warnings(action="ignore"):
        for item, files in dataset.each(make, progress):
            manifest.add(item, files)
