"""DICOM Segmentation objects, each beside a new Secondary Capture of the photograph it refers to."""

import hashlib
import io
import warnings
from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom import Dataset as Dicom
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from drusenstudio import __version__
from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.manifest import Files, Manifest
from drusenstudio.labels import Mark
from drusenstudio.names import subject_key
from drusenstudio.parallel import Progress

_FINDING = Code("49755003", "SCT", "Morphologically Abnormal Structure")
_DRUSEN = Code("247153005", "SCT", "Retinal drusen")
_CANNOT_GRADE = Code("UNGRADABLE", "99DRUSENSTUDIO", "Cannot be graded")
_RETINA = Code("5665001", "SCT", "Retina")
_BOOSTING = hd.AlgorithmIdentificationSequence(
    "DrusenStudio", Code("123110", "DCM", "Artificial Intelligence"), __version__
)


def _source(dataset: Dataset, item: Item) -> Dicom:
    """Made from the pixels alone, so no tag of an original file can ride along."""
    visit = dataset.study.codes.of(
        "visit", f"{subject_key(item.listed.subject) or item.listed.photo.file} {item.listed.date}"
    )
    source = hd.sc.SCImage(
        dataset.pixels(item),
        "RGB",
        8,
        "PATIENT",
        study_instance_uid=f"2.25.{int.from_bytes(hashlib.sha256(visit.encode()).digest()[:15])}",
        series_instance_uid=generate_uid(None),
        series_number=1,
        sop_instance_uid=generate_uid(None),
        instance_number=1,
        manufacturer="DrusenStudio",
        patient_orientation=("L", "F"),
    )
    source.SpecificCharacterSet = "ISO_IR 192"
    source.PatientID, source.PatientName = (item.subject or item.name).replace("\\", "_")[:64], ""
    source["StudyDate"].value = item.date.replace("-", "")
    source.Laterality = item.answer.geometry.eye[:1].upper()
    source.PatientIdentityRemoved = "NO" if dataset.options.identified else "YES"
    if not dataset.options.identified:
        source.DeidentificationMethod = "New object made from pixels; outside of field blanked"
    shared, measures = Dicom(), Dicom()
    if scale := item.answer.geometry.um_per_px:
        measures.PixelSpacing = [f"{scale / 1000:.8g}"] * 2
        shared.PixelMeasuresSequence = [measures]
    source.SharedFunctionalGroupsSequence = [shared]  # highdicom looks for it; removed afterwards
    return source


def _segmentation(source: Dicom, item: Item) -> Dicom:
    # An imported mask may have had a model's help, so only a blinded grading counts as manual.
    marks, assisted = item.marks, item.approval is None or item.approval.assisted is not False
    how = "AUTOMATIC" if item.approval is None else "SEMIAUTOMATIC" if assisted else "MANUAL"
    kinds = [(Mark.LESION, "Drusen", _DRUSEN), (Mark.CANNOT_GRADE, "Cannot grade", _CANNOT_GRADE)]
    kinds = kinds[: 1 + bool((marks == Mark.CANNOT_GRADE.value).any())]
    segmentation = hd.seg.Segmentation(
        [source],
        np.stack([marks == mark.value for mark, _, _ in kinds], axis=-1)[None],
        "BINARY",
        [
            hd.seg.SegmentDescription(
                number,
                label,
                _FINDING,
                code,
                how,
                _BOOSTING if assisted else None,
                anatomic_regions=[_RETINA],
            )
            for number, (_, label, code) in enumerate(kinds, 1)
        ],
        series_instance_uid=generate_uid(None),
        series_number=2,
        sop_instance_uid=generate_uid(None),
        instance_number=1,
        manufacturer="DrusenStudio",
        manufacturer_model_name="DrusenStudio",
        software_versions=__version__,
        device_serial_number="none",
        content_label=item.status.upper(),
        series_description=f"Drusen, {item.status}",
        omit_empty_frames=False,
    )
    segmentation.PatientOrientation = source.PatientOrientation
    return segmentation


def _stored(dicom: Dicom) -> bytes:
    stream = io.BytesIO()
    dicom.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    def make(item: Item) -> Files:
        source = _source(dataset, item)
        segmentation = _segmentation(source, item)
        del source.SharedFunctionalGroupsSequence
        return {
            "photo": (f"images/{item.name}.dcm", _stored(source)),
            "mask": (f"segmentations/{item.name}.dcm", _stored(segmentation)),
        }

    # The warnings are about the empty patient name.
    with Manifest(dataset, folder) as manifest, warnings.catch_warnings(action="ignore"):
        for item, files in dataset.each(make, progress):
            manifest.add(item, files)
