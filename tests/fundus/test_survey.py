import cv2
import numpy as np
import pytest

from drusenstudio import read_photo
from drusenstudio.fundus.disc_check import check_disc
from drusenstudio.fundus.field import find_field, read_fundus
from drusenstudio.fundus.landmarks import Spot, find_landmarks
from drusenstudio.fundus.survey import take_survey
from tests.helpers import SAMPLES


def working(pixels):
    field = find_field(pixels)
    return field.to_working(pixels), field.working_mask()


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_true_disc_passes_and_says_on_which_side_the_fovea_lies(mirror):
    picture, inside = working(np.ascontiguousarray(read_photo(SAMPLES["healthy"])[:, ::mirror]))
    found = find_landmarks(picture, inside)
    assert check_disc(picture, inside, found.disc) == (
        True,
        np.sign(found.fovea.col - found.disc.col),
    )


def test_a_reflection_of_a_discs_size_is_no_disc():
    picture, inside = working(read_photo(SAMPLES["healthy"]))
    glare = cv2.GaussianBlur(cv2.circle(np.zeros(inside.shape), (850, 420), 65, 0.8, -1), (0, 0), 8)
    picture = (picture + glare[..., None] * ((255, 240, 200) - picture)).astype(np.uint8)
    assert not check_disc(picture, inside, Spot(420, 850, 65, 1.0)).is_disc


@pytest.mark.parametrize(("name", "invented"), [("glare_004", "disc"), ("nasal_field", "fovea")])
def test_no_landmark_is_invented_in_real_photographs_that_lack_one(data, name, invented):
    pixels, field = read_fundus(data / f"cases/false-landmarks/{name}.jpg")
    assert getattr(take_survey(field.to_working(pixels), field), invented) is None
