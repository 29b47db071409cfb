import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.grading.brush import brush_patch
from drusenstudio.render.overlay import PREDICTION, Style, draw_overlay
from drusenstudio.render.viewport import Viewport, pyramid
from drusenstudio.study.grading.regions import Region
from tests.helpers import spot

SHAPE = (60, 90)


@given(st.floats(-20, 80), st.floats(-20, 110), st.floats(1, 15))
def test_a_click_paints_a_disk_clipped_to_the_photograph(row, col, radius):
    patch, origin = brush_patch([(row, col, radius)], SHAPE)
    painted = Region(*origin, patch).mask(SHAPE)
    assert not (painted & ~spot(SHAPE, row - 0.5, col - 0.5, radius + 1e-6)).any()
    assert painted[spot(SHAPE, row - 0.5, col - 0.5, radius - 1e-6)].all()


def test_a_quick_stroke_has_no_gaps():
    patch, origin = brush_patch([(30.5, 5, 1), (30.5, 85, 1)], SHAPE)
    assert Region(*origin, patch).mask(SHAPE)[30, 5:85].all()


def test_the_outline_surrounds_a_druse_and_leaves_it_visible():
    mask = np.zeros(SHAPE, bool)
    mask[10, 70] = True
    drawn = draw_overlay(np.zeros((*SHAPE, 3), np.uint8), mask, None, False, Style(opacity=1))
    assert np.argwhere(drawn.any(axis=2)).tolist() == [[9, 70], [10, 69], [10, 71], [11, 70]]
    assert tuple(drawn[9, 70]) == PREDICTION


@given(st.floats(0.3, 5), st.floats(-4, 4))
def test_picture_and_labels_stay_aligned_at_any_zoom(step, shift):
    mask = spot((1501, 2203), 700, 1500, 12)
    viewport = Viewport(700 - 60 * step + shift, 1500 - 70 * step, step, (120, 160))
    picture = viewport.picture(pyramid(np.dstack([mask * np.uint8(255)] * 3)), (0, 0, 0))
    centres = [
        np.argwhere(one).mean(axis=0) for one in (picture[..., 0] > 127, viewport.labels(mask))
    ]
    assert np.abs(centres[0] - centres[1]).max() < 0.6
