import cv2
import numpy as np
import pytest
from PIL import Image

from drusenstudio import read_photo
from drusenstudio.analysis.progression import progression_of
from drusenstudio.analysis.subjects import subject_score
from drusenstudio.errors import InputError, StudyError
from drusenstudio.grading.outlining import outline_at
from drusenstudio.grading.staging import Range
from drusenstudio.grading.visits import count
from drusenstudio.render.wording import stages
from tests.helpers import SAMPLES, dice, planted, spot


def add(study, tmp_path, pixels, name="made"):
    Image.fromarray(pixels).save(tmp_path / f"{name}.png", compress_level=1)
    return study.add_photo(tmp_path / f"{name}.png")


def test_the_most_trusted_plausible_scale_is_used(study, photo):
    found = study.grading.geometry(photo)
    assert (found.eye, found.scale_method) == ("left", "disc-to-fovea distance")
    assert study.grading.geometry(study.add_photo(SAMPLES["hard"])).eye == "right"
    study.describe(
        photo, fovea=(400, 700), disc=(400, 224), field_angle_deg=45, dicom_um_per_px=1000
    )
    assert study.grading.geometry(photo).um_per_px == pytest.approx(10)
    study.describe(photo, disc=(400, 690))
    assert study.grading.geometry(photo).scale_method == "field angle"
    study.describe(photo, um_per_px=12)
    assert study.grading.geometry(photo).scale_method == "entered"


@pytest.mark.parametrize(
    "wrong",
    [
        {"um_per_px": 0.012},
        {"um_per_px": float("nan")},
        {"field_angle_deg": 200},
        {"date": "01/02/2024"},
        {"eye": "both"},
    ],
)
def test_an_implausible_detail_is_refused(study, photo, wrong):
    with pytest.raises(InputError, match=photo.name):
        study.describe(photo, **wrong)


@pytest.mark.parametrize("date", ["13.02.2024", "2/13/2024", "13 Feb 2024", "2024-02-13 00:00:00"])
def test_a_date_that_can_mean_one_day_only_is_read(study, photo, date):
    study.describe(photo, date=date)
    assert study.library.details(photo).date == "2024-02-13"


def test_approval_freezes_landmarks_and_scale(study, photo):
    assert study.measure(photo).status == "unapproved"
    study.approve(photo)
    with pytest.raises(StudyError, match="Reopen"):
        study.describe(photo, um_per_px=12)
    study.describe(photo, subject="7", date="2024/02/01")
    assert study.measure(photo).status == "approved"
    (row,) = study.library.listing(photo)
    assert (row.subject, row.eye, row.date) == ("7", "left", "2024-02-01")


def test_without_a_disc_the_numbers_are_empty_until_there_is_a_scale(study, tmp_path):
    macula = add(study, tmp_path, read_photo(SAMPLES["soft"])[150:750, 360:1000])
    study.describe(macula, fovea=(290, 220))
    result = study.measure(macula)
    assert (result.grid, result.stage, result.withheld[:14]) == (None, None, "place the disc")
    study.describe(macula, um_per_px=13, eye="OS")
    assert study.measure(macula).grid.total.area_mm2 > 1


@pytest.mark.parametrize("fault", ["too dark", "too blurred", "flagged by the grader"])
def test_an_ungradable_photograph_never_reads_as_healthy(study, tmp_path, fault):
    pixels = read_photo(SAMPLES["soft"])
    spoilt = {"too dark": pixels // 14, "too blurred": cv2.GaussianBlur(pixels, (0, 0), 11)}
    photo = add(study, tmp_path, spoilt.get(fault, pixels))
    study.observe(photo, pigment=False, late_amd=False, gradable=None if fault in spoilt else False)
    result = study.measure(photo)
    assert (result.grid, result.field_fraction, result.stage) == (None, None, None)
    assert result.withheld.endswith(fault)


def test_cannot_grade_is_left_out_of_totals_and_learning(study, photo):
    study.paint(photo, spot(photo.shape, 440, 580, 400), "cannot grade")
    study.retrain()
    assert study.learning.model_of(photo).version is None
    study.approve(photo)
    assert study.measure(photo).grid.total.area_mm2 is None


def test_the_subjects_score_joins_both_eyes_of_one_visit(study, photo):
    right, later = (study.add_photo(SAMPLES[name]) for name in ("hard", "confluent"))
    for one, size, date in (
        (photo, "large", "2024-01-01"),
        (right, "small", "2024-01-01"),
        (later, "large", "2025-01-01"),
    ):
        study.describe(one, subject="a", date=date)
        study.observe(one, pigment=False, late_amd=False, drusen_size=size)
    result = study.measure(photo)
    assert (result.stage, subject_score(study, photo, result).score) == (None, None)
    assert result.grid.total.large
    study.approve(photo)
    result = study.measure(photo)
    assert subject_score(study, photo, result).score == Range(1, 3)  # the other eye is unknown
    study.approve(right)
    assert stages(result, subject_score(study, photo, result)) == {
        "AREDS 2024": "1 (five-year risk 4.5%)",
        "Beckman": "Intermediate AMD",
        "AREDS 2005": "1 (five-year risk 3%)",
    }
    study.approve(later)
    assert subject_score(study, later, study.measure(later)).score == Range(1, 3)


def test_visits_share_one_scale_and_show_what_changed(study, photo, tmp_path):
    move = cv2.getRotationMatrix2D((576, 448), 6, 1.1) + [[0, 0, 25], [0, 0, -15]]
    size, kept, lost, gained = (
        photo.shape[::-1],
        *(spot(photo.shape, 440, col) for col in (560, 640, 500)),
    )
    later = add(study, tmp_path, cv2.warpAffine(read_photo(SAMPLES["soft"]), move, size), "tilted")
    stranger = study.add_photo(SAMPLES["confluent"])
    for one in (photo, stranger):
        study.grading.import_mask(one, kept | lost)
    study.grading.import_mask(
        later, cv2.warpAffine((kept | gained) * np.uint8(255), move, size) > 127
    )
    for year, one in enumerate((photo, later, stranger)):
        study.describe(one, subject="a", eye="left", date=f"202{year}-01-01")
    first, second, third = progression_of(study, later).comparison.visits
    assert second.area_mm2 == pytest.approx(first.area_mm2, rel=0.03)
    assert (count(second.new), count(second.vanished)) == (1, 1)
    assert (third.area_mm2, third.problem[:11]) == (None, "not aligned")


def test_a_click_outlines_a_druse_and_not_plain_retina(photo):
    pixels, druse = read_photo(SAMPLES["healthy"]), spot(photo.shape, 520, 680, 9)
    assert outline_at(pixels, (520, 680), 1) is None
    pixels[druse] += np.uint8([15, 30, 5])
    patch, (top, left) = outline_at(pixels, (523, 678), 1)
    assert dice(patch, druse[top : top + patch.shape[0], left : left + patch.shape[1]]) > 0.9


def test_the_most_useful_photograph_is_unlike_the_labelled_ones(study, photo):
    added = [study.add_photo(SAMPLES[name]) for name in ("confluent", "other", "other_too")]
    study.paint(photo, planted(photo), "drusen")
    study.retrain()
    assert study.learning.most_useful_photo() in added[1:]


def test_subject_number_zero_is_a_subject(study, photo):
    study.describe(photo, subject=0)
    assert study.library.details(photo).subject == "0"
