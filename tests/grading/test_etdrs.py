import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.fundus.field import Field
from drusenstudio.grading.etdrs import SUBFIELDS, measure_grid
from drusenstudio.grading.geometry import Geometry
from tests.helpers import spot

SHAPE = (1400, 1700)
FIELD = Field(SHAPE, np.array([[0, 0], [0, 1700], [1400, 1700], [1400, 0]]) - 0.5)
RIGHT = Geometry((700, 800), (700, 1752), "right", 5.0)
NOTHING = np.zeros(SHAPE, bool)


def disc_um(down_um, right_um, diameter_um):
    return spot(SHAPE, 700.3 + down_um / 5, 800.2 + right_um / 5, diameter_um / 10)


def test_a_full_grid_has_the_subfields_known_areas():
    grid = measure_grid(~NOTHING, NOTHING, FIELD, RIGHT)
    expected = np.pi * np.repeat([0.25, 0.5, 1.6875], [1, 4, 4])
    assert [one.area_mm2 for one in grid.subfields.values()] == pytest.approx(expected, rel=0.005)
    assert (grid.total.percent, grid.total.seen_percent) == pytest.approx((100, 100), abs=0.1)


@given(st.floats(100, 600), st.floats(1, 2), st.floats(0, 180))
def test_an_ellipses_area_and_shortest_diameter_are_within_two_percent(short_um, stretch, angle):
    rows, cols = np.ogrid[-700.3:699.7, -800.2:899.8]
    turned = (cols + 1j * rows) * np.exp(1j * np.radians(angle))
    grid = measure_grid(
        np.hypot(turned.real / stretch, turned.imag) < short_um / 10, NOTHING, FIELD, RIGHT
    )
    assert grid.total.area_mm2 == pytest.approx(np.pi * stretch * short_um**2 / 4e6, rel=0.02)
    assert grid.total.largest_um == pytest.approx(short_um, rel=0.02, abs=5)  # or one pixel


def test_each_druse_counts_once_by_its_shortest_diameter():
    mask = (
        disc_um(0, 0, 55) | disc_um(-1000, 0, 70) | disc_um(0, -2200, 118) | disc_um(0, 1480, 300)
    )
    mask &= ~disc_um(0, 1480, 100)  # the large one lies across a ring, and has a hole
    mask[1100:1110, 700:900] = True  # a streak, 50 µm by 1 mm
    grid = measure_grid(mask | disc_um(0, 3500, 300), NOTHING, FIELD, RIGHT)
    counts = {name: (one.small, one.medium, one.large) for name, one in grid.subfields.items()}
    assert {name: found for name, found in counts.items() if any(found)} == {
        "centre": (1, 0, 0),
        "inner superior": (0, 1, 0),
        "inner nasal": (0, 0, 1),
        "outer inferior": (1, 0, 0),
        "outer temporal": (0, 1, 0),
    }
    assert (grid.total.small, grid.total.medium, grid.total.large) == (2, 2, 1)
    assert grid.subfields["outer nasal"].area_mm2 > 0


@pytest.mark.parametrize(
    "left_eye",
    [Geometry((700, 800), (700, -152), "left", 5.0), Geometry((700, 800), None, "left", 5.0)],
)
def test_nasal_is_toward_the_disc(left_eye):
    (druse,) = measure_grid(disc_um(0, -1000, 100), NOTHING, FIELD, left_eye).drusen
    assert SUBFIELDS[druse.subfield] == "inner nasal"


def test_a_subfield_says_how_much_of_it_was_seen():
    half = Field(SHAPE, FIELD.outline.clip(None, (700, 1700)))
    ungradable = cv2.rectangle(NOTHING.astype(np.uint8), (0, 0), (800, 1400), 1, -1) > 0
    grid = measure_grid(disc_um(-200, 200, 200), ungradable, half, RIGHT)
    assert grid.total.seen_percent == pytest.approx(25, abs=1)
    assert grid.subfields["centre"].percent == pytest.approx(16, abs=1)
    assert grid.subfields["outer inferior"].area_mm2 is None
