import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.grading.etdrs import diameter_px
from drusenstudio.grading.splitting import WHOLE, Edit, Split, numbered, split_mask
from tests.helpers import spot

SHAPE = (100, 140)


def discs(*circles, scale=1):
    shape = tuple(round(side * scale) for side in SHAPE)
    return np.any([spot(shape, *np.multiply(one, scale)) for one in circles], axis=0)


def numbers_of(mask, split=Split()):
    return numbered(split_mask(mask, split).drusen, mask.shape)


CHAIN = (50, 30, 12), (50, 50, 10), (57, 64, 7), (20, 110, 3)
PAIR = discs(*CHAIN[:2])


@pytest.mark.parametrize("scale", [0.75, 1, 1.7, 4.2])
def test_touching_drusen_have_their_own_sizes_at_any_resolution(scale):
    mask = discs(*CHAIN, scale=scale)
    found = sorted(diameter_px(one) / scale for one, _ in split_mask(mask, Split(), scale).drusen)
    assert found == pytest.approx([6, 14, 19, 23], abs=2)
    assert len(split_mask(mask, WHOLE, scale).drusen) == 2


@given(st.floats(3, 25), st.floats(1, 2.5), st.floats(0, 180), st.sampled_from([0.5, 1, 3]))
def test_an_oval_is_never_split(radius, stretch, angle, scale):
    rows, cols = np.ogrid[-70.3 * scale : 70 * scale, -70.2 * scale : 70 * scale]
    turned = (cols + 1j * rows) * np.exp(1j * np.radians(angle))
    oval = np.hypot(turned.real / stretch, turned.imag) < radius * scale
    assert len(split_mask(oval, Split(), scale).drusen) == 1


@given(st.integers(0, 10**6))
def test_a_split_keeps_every_pixel_and_its_seams_give_it_back(seed):
    random = np.random.default_rng(seed)
    mask = cv2.GaussianBlur(random.normal(size=SHAPE), (0, 0), random.uniform(1, 5)) > 0
    edits = np.zeros(SHAPE, np.uint8)
    for edit in (Edit.CUT, Edit.JOIN, Edit.CUT):
        cv2.line(edits, *random.integers(0, 100, (2, 2)).tolist(), int(edit), 2)
    pieces = split_mask(mask, Split(edits))
    numbers = numbered(pieces.drusen, SHAPE)
    assert np.array_equal(numbers > 0, mask)
    assert sum(one.sum() for one, _ in pieces.drusen) == mask.sum()
    seams = (numbered(pieces.seams, SHAPE) > 0) * np.uint8(Edit.CUT)
    assert np.array_equal(numbers_of(mask, Split(seams, frozen=True)), numbers)


def test_a_join_anywhere_on_a_seam_makes_one_druse():
    assert numbers_of(PAIR).max() == 2
    assert numbers_of(PAIR, Split(spot(SHAPE, 50, 41, 2) * np.uint8(Edit.JOIN))).max() == 1


@pytest.mark.parametrize(("col", "rows", "count"), [(30, 100, 3), (30, 50, 2), (19, 100, 2)])
def test_a_cut_counts_only_if_it_goes_through_and_takes_off_more_than_a_sliver(col, rows, count):
    edits = np.zeros(SHAPE, np.uint8)
    edits[:rows, col : col + 2] = Edit.CUT
    assert numbers_of(PAIR, Split(edits)).max() == count
