import shutil
import subprocess
from itertools import count

import numpy as np
import pydicom
import pytest
from pydicom.uid import OphthalmicPhotography8BitImageStorage, generate_uid

from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from tests.helpers import spot


@pytest.fixture
def exported(study, tmp_path):
    """Exports the study's one photograph, and gives the picture and the Segmentation."""
    numbers = count()

    def run(**options):
        export(study, "dicom-seg", out := tmp_path / f"out{next(numbers)}", Options(**options))
        return [pydicom.dcmread(file) for file in sorted(out.rglob("*.dcm"))]

    return run


def approve(study, photo, radius=12):
    masks = {
        "drusen": spot(photo.shape, 220, 280, radius),
        study.add_lesion("Névus"): spot(photo.shape, 99, 280),
    }
    study.grading.import_masks(photo, masks, spot(photo.shape, 350, 250))


@pytest.fixture
def original(study, small, tmp_path, request):
    """An approved DICOM photograph from a clinic's archive, with made-up identifiers."""
    dicom, frames = pydicom.Dataset(), getattr(request, "param", 1)
    dicom.SOPClassUID, dicom.SpecificCharacterSet = (
        OphthalmicPhotography8BitImageStorage,
        "ISO_IR 100",
    )
    dicom.set_pixel_data(np.stack([small] * frames) if frames > 1 else small, "RGB", 8)
    dicom.StudyInstanceUID, dicom.SeriesInstanceUID = generate_uid(), generate_uid()
    dicom.PatientName, dicom.PatientID, dicom.AccessionNumber = "Müller^X", "SECRET7", "A17"
    dicom.StudyDate, dicom.ImageLaterality, dicom.PixelSpacing = "19990817", "L", [0.025, 0.025]
    dicom.LossyImageCompression = "01"
    dicom.save_as(tmp_path / "eye.dcm", enforce_file_format=True)
    approve(study, study.add_photo(tmp_path / "eye.dcm"))
    return dicom


def uids(*objects):
    """The UIDs that name things, rather than kinds of thing."""
    elements = (element for dicom in objects for element in dicom.iterall())
    return {one.value for one in elements if one.VR == "UI" and one.value.is_private}


def assert_valid(*objects):
    if not shutil.which("dciodvfy"):
        pytest.skip("validation needs dicom3tools")
    for dicom in objects:
        said = subprocess.run(["dciodvfy", dicom.filename], capture_output=True).stderr
        assert [line for line in said.splitlines() if b"Error" in line] == []


@pytest.mark.parametrize(("name", "lossy"), [("eye.jpg", "01"), ("eye.png", "00")])
def test_the_scale_and_the_lossy_flag_leave_in_valid_files(
    study, small, add_pixels, exported, name, lossy
):
    study.describe(photo := add_pixels(small, name), um_per_px=25)
    approve(study, photo)
    picture, segmentation = exported()
    (measures,) = segmentation.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence
    assert picture.PixelSpacing == measures.PixelSpacing == [0.025, 0.025]
    assert picture.LossyImageCompression == segmentation.LossyImageCompression == lossy
    codes = [one.SegmentedPropertyTypeCodeSequence[0] for one in segmentation.SegmentSequence]
    assert (codes[0].CodeValue, codes[1].CodeMeaning) == ("247153005", "Névus")
    assert_valid(picture, segmentation)


def test_a_prediction_is_typed_as_automatic(small, add_pixels, exported):
    add_pixels(small)
    picture, segmentation = exported(unapproved=True, identified=True)
    assert [one.SegmentAlgorithmType for one in segmentation.SegmentSequence] == ["AUTOMATIC"]
    assert_valid(picture, segmentation)


def test_uids_stay_until_the_content_changes(study, small, add_pixels, exported):
    approve(study, photo := add_pixels(small))
    first = exported()
    assert exported() == first
    approve(study, photo, radius=13)
    picture, segmentation = exported()
    assert (picture, segmentation.StudyInstanceUID) == (first[0], picture.StudyInstanceUID)
    assert segmentation.SOPInstanceUID != first[1].SOPInstanceUID
    assert not uids(picture, segmentation) & uids(*exported(identified=True))


def test_a_coded_export_shares_nothing_with_the_original(original, exported):
    coded = exported()
    assert not uids(*coded) & uids(original, *exported(identified=True))
    for dicom in coded:
        assert (dicom.PatientName, dicom.AccessionNumber or "") == ("", "")
        assert (dicom.PatientIdentityRemoved, dicom.LossyImageCompression) == ("YES", "01")


@pytest.mark.parametrize("original", [1, 2], indirect=True)
def test_an_identified_export_joins_the_originals_study(original, exported):
    picture, segmentation = exported(identified=True)
    assert picture == original
    for keyword in ("StudyInstanceUID", "PatientName", "PatientID", "AccessionNumber", "StudyDate"):
        assert segmentation.get(keyword) == original.get(keyword)
    (series,) = segmentation.ReferencedSeriesSequence
    assert series.SeriesInstanceUID == original.SeriesInstanceUID != segmentation.SeriesInstanceUID
    for keyword in ("SOPInstanceUID", "SOPClassUID"):
        referred = {x.value for x in segmentation.iterall() if x.keyword == f"Referenced{keyword}"}
        assert referred == {original.get(keyword)}
    frames = {x.value for x in segmentation.iterall() if x.keyword == "ReferencedFrameNumber"}
    assert frames == ({1} if "NumberOfFrames" in original else set())
    assert_valid(segmentation)
