import json
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.fundus.outlines import Contour, Ellipse, Outlines
from drusenstudio.glaucoma.anatomy import Rim

DISC = Ellipse(200, 300, 100, 100)
sizes = st.floats(40, 90)


@given(sizes, sizes, st.floats(-44, 44))
def test_an_ellipse_keeps_its_measures_as_pixels_as_a_contour_and_as_json(height, width, angle):
    ellipse = Ellipse(100, 120, height, width, angle)
    corners = np.rint(16 * ellipse.outline()[:, ::-1]).astype(np.int32)
    mask = cv2.fillPoly(np.zeros((200, 240), np.uint8), [corners], 1, shift=4) > 0
    for shape in (Contour.fit(mask), Ellipse.fit(mask), Ellipse.of(Contour.of(ellipse))):
        assert shape.extent_px == pytest.approx(ellipse.extent_px, abs=2)
        assert (shape.row, shape.col) == pytest.approx((100, 120), abs=0.5)
        outlines = Outlines(ellipse, shape)
        assert Outlines.from_json(json.loads(json.dumps(asdict(outlines)))) == outlines


def test_rim_widths_follow_the_cup_and_the_side():
    outlines = Outlines(DISC, Ellipse(197, 308, 50, 50))  # up, and to the right
    assert Rim.of(outlines, 1) == pytest.approx((0.29, 0.23, 0.33, 0.17), abs=0.01)
    assert Rim.of(outlines, -1)[2:] == pytest.approx((0.17, 0.33), abs=0.01)
    assert Rim.of(outlines, 1).isnt_breaks == [("inferior", "nasal"), ("superior", "nasal")]
    assert Rim.of(outlines, 0).follows_isnt is None
    assert Rim.of(Outlines(DISC, Ellipse(198, 303, 36, 56)), 1).follows_isnt


def test_a_notch_survives_outlining_and_thins_only_its_own_rim():
    mask = cv2.circle(np.zeros((400, 400), np.uint8), (300, 200), 25, 1, -1)
    drawn = Contour.fit(cv2.circle(mask, (300, 232), 14, 1, -1) > 0)
    pulled = Contour.of(Ellipse(200, 300, 50, 50)).pulled((246, 300), 14)
    for cup in (drawn, pulled):
        widths = Outlines(DISC, cup).rim_px(np.radians([0, 90, 180, 270]))
        assert widths == pytest.approx([25, 4, 25, 25], abs=1.5)


def test_a_cup_beyond_the_disc_or_off_its_centre_gives_no_negative_rim():
    angles = np.radians([90, 270])
    assert Outlines(DISC, Ellipse(240, 300, 40, 40)).rim_px(angles) == pytest.approx([0, 50])
