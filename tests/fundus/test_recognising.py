import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid

from drusenstudio.errors import NotAFundusError, NotRedFreeError, OtherKindError
from drusenstudio.fundus.field import find_field, read_fundus
from drusenstudio.fundus.reading import is_picture, read_photo
from drusenstudio.fundus.recognising import recognise
from tests.fundus.pictures import angiogram, dark_disc, dicom, eye, padded, red_free, saved

WHITE = 255, 255, 255


@pytest.mark.parametrize("make", [eye, red_free, lambda: eye()[120:330, 150:420]])
def test_an_ordinary_photograph_keeps_its_field(tmp_path, make):
    pixels, field = read_fundus(saved(tmp_path / "a.png", make()))
    assert np.array_equal(field.outline, find_field(pixels).outline)


def screenshot(pixels):
    window = padded(pixels, 60, 40, 200, 150, (60, 60, 64))
    window[:30], window[60:400, 10:180] = (40, 90, 200), 245
    window[70:154, -130:-22] = cv2.resize(eye("hard"), (108, 84))
    return window


@pytest.mark.parametrize("make", [eye, red_free])
@pytest.mark.parametrize(
    ("frame", "corner"),
    [
        (lambda one: padded(one, 4, 4, 4, 4, WHITE), (4, 4)),
        (lambda one: padded(one, 200, 700, 150, 150, WHITE), (200, 150)),
        (lambda one: padded(one, 0, 50, 0, 0, (230, 130, 30)), (0, 0)),
        (screenshot, (60, 200)),
    ],
    ids=["frame", "page", "caption bar", "screenshot"],
)
def test_a_framed_photograph_has_the_field_that_it_has_alone(tmp_path, make, frame, corner):
    picture = frame(make())
    cv2.putText(picture, "OS 45", (8, len(picture) - 12), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (9, 9, 9))
    _, field = read_fundus(saved(tmp_path / "a.jpg", picture))
    alone = find_field(make()).outline + corner
    for end in (np.min, np.max):
        assert end(field.outline, axis=0) == pytest.approx(end(alone, axis=0), abs=8)


def widefield():
    """An ordinary view in the middle of a field that is nearly three times as wide."""
    picture = np.zeros((1400, 1400, 3), np.uint8)
    cv2.circle(picture, (700, 700), 690, np.median(eye()[100:350, 150:450], (0, 1)).tolist(), -1)
    weight = cv2.blur(cv2.erode((eye()[..., 0] > 40) * 1.0, np.ones((15, 15))), (9, 9))[..., None]
    middle = picture[476:924, 412:988]
    middle[:] = weight * eye() + (1 - weight) * middle
    return picture


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (angiogram, "angiogram"),
        (widefield, "ultra-widefield"),
        (lambda: eye()[..., ::-1], "red and blue"),
        (lambda: np.hstack([eye(), eye("hard")]), "more than one field"),
        (lambda: np.vstack([eye(), eye("hard")]), "more than one field"),
        (lambda: np.tile(eye()[:, 130:450], (1, 2, 1)), "more than one field"),
        (lambda: np.tile(eye()[:, 40:536], (2, 2, 1)), "more than one field"),
        (lambda: padded(np.hstack([eye(), eye()]), 90, 500, 40, 40, WHITE), "more than one field"),
        (lambda: cv2.resize(eye(), (384, 448)), "not square"),
    ],
)
def test_another_kind_of_picture_gets_its_reason_whatever_the_user_says(tmp_path, make, reason):
    with pytest.raises(NotAFundusError, match=reason):
        read_fundus(saved(tmp_path / "a.jpg", make()), red_free=True)


def test_a_grey_picture_with_a_dark_disc_needs_someone_to_call_it_red_free(tmp_path):
    file = saved(tmp_path / "a.png", dark_disc())
    with pytest.raises(NotRedFreeError, match="autofluorescence"):
        read_fundus(file)
    assert read_fundus(file, red_free=True)[1].box_shape == pytest.approx((448, 512), abs=3)
    tagged = ["ORIGINAL", "PRIMARY", "", "REDFREE"]
    assert recognise(dicom(tmp_path / "a.dcm", dark_disc()[..., 0], ImageType=tagged)).note == ""


@pytest.mark.parametrize(
    ("tags", "kind"),
    [
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "FA"]}, "angiogram"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "ICG"]}, "angiogram"),
        ({"SeriesDescription": "Fundus autofluorescence"}, "autofluorescence"),
        ({"SOPClassUID": uid.OphthalmicTomographyImageStorage}, "OCT"),
        ({"SOPClassUID": uid.EncapsulatedPDFStorage}, "report"),
        ({"SOPClassUID": uid.ComprehensiveSRStorage}, "report"),
        ({"SOPClassUID": uid.CTImageStorage}, "CT Image"),
        ({"HorizontalFieldOfView": 133}, "ultra-widefield"),
    ],
)
def test_dicom_is_believed_when_it_says_that_it_is_something_else(tmp_path, tags, kind):
    with pytest.raises(OtherKindError, match=kind):
        recognise(dicom(tmp_path / "a.dcm", red_free()[..., 0], **tags), red_free=True)


def test_a_colour_photograph_in_an_angiograms_series_is_read(tmp_path):
    file = dicom(tmp_path / "a.dcm", SeriesDescription="FA", HorizontalFieldOfView=45)
    assert recognise(file).details["field_angle_deg"] == 45


@pytest.mark.parametrize("implicit", [True, False])
def test_dicom_with_no_file_meta_and_an_odd_suffix_is_read(tmp_path, implicit):
    dataset = pydicom.Dataset(pydicom.dcmread(dicom(tmp_path / "a.dcm", PatientID="7")))
    pydicom.dcmwrite(
        file := tmp_path / "eye.ima", dataset, implicit_vr=implicit, little_endian=True
    )
    assert b"DICM" not in file.read_bytes()[:200]
    assert is_picture(file)
    fundus = recognise(file)
    assert np.array_equal(fundus.pixels, eye())
    assert fundus.details["subject"] == "7"
    (other := tmp_path / "table.dat").write_bytes(b"\x08\0\x05\0" + bytes(600))
    assert not is_picture(other)


def test_frames_and_pages_that_are_left_out_are_told_of(tmp_path):
    assert "first of its 2 frames" in recognise(dicom(tmp_path / "a", np.stack([eye()] * 2))).note
    first = Image.fromarray(eye())
    for others, note in (
        ([first, first], "first of its 3 pages was read"),
        ([first.reduce(4)], ""),
    ):
        first.save(tmp_path / "a.tif", save_all=True, append_images=others)
        assert recognise(tmp_path / "a.tif").note.partition("only the ")[2] == note


def test_real_infrared_frames_are_refused_when_square_or_tinted(data, tmp_path):
    for file in sorted((data / "cases/other-modality").glob("infrared*"))[2::2]:
        pixels = read_photo(file)
        for changed in (pixels[76:-76, 76:-76], np.uint8(pixels * [1, 0.97, 0.92])):
            with pytest.raises(NotAFundusError):
                read_fundus(saved(tmp_path / "a.png", changed))


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("other-modality/angiogram_*", "angiogram"),
        ("other-modality/infrared*", "infrared"),
        ("ultra-widefield/*", "ultra-widefield"),
        ("two-fields/*", "more than one field"),
    ],
)
def test_real_pictures_of_other_kinds_get_the_true_reason(data, pattern, reason):
    files = sorted((data / "cases").glob(pattern))
    assert files
    for file in files:
        with pytest.raises(NotAFundusError) as refused:
            read_fundus(file)
        assert reason in str(refused.value).removeprefix(str(file))
