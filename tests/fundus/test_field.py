import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio import read_photo
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.illumination import level
from tests.helpers import SAMPLES, dice, spot


@given(st.integers(180, 290), st.integers(-8, 8), st.sampled_from([0, 12, 110, 255]))
def test_the_field_is_the_aperture_without_notch_or_caption(radius, shift, surround):
    aperture = spot((480, 640), 240, 320 + shift, radius)
    picture = np.where(aperture[..., None], (160, 80, 30), surround).astype(np.uint8)
    reach = int(radius * 0.72)
    cv2.circle(picture, (320 + shift + reach, 240 - reach), 14, (160, 80, 30), -1)
    cv2.putText(picture, "ID 7", (12, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (200, 200, 200))
    field = find_field(picture)
    inside = field.to_photo(field.working_mask() * np.uint8(255)) > 127
    assert not (inside & ~aperture).any()
    assert dice(inside, aperture) > 0.98


def test_a_blank_picture_has_no_field():
    with pytest.raises(ValueError, match="no lit camera field"):
        find_field(np.zeros((300, 400, 3), np.uint8))


def test_levelling_cancels_uneven_light():
    photo = read_photo(SAMPLES["soft"])
    field = find_field(photo)
    picture, inside = field.to_working(photo), field.working_mask()
    shaded = (picture * np.linspace(0.5, 1, picture.shape[1])[:, None]).astype(np.uint8)
    even, uneven = (level(one, inside)[1] for one in (picture, shaded))
    assert np.corrcoef(even[inside], uneven[inside])[0, 1] > 0.97
    assert not even[~inside].any()
