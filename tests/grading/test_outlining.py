import numpy as np
import pytest

from drusenstudio.grading.outlining import accepted_at, outline_at, rejected_at
from tests.helpers import dice, spot


@pytest.mark.parametrize(
    ("lesion", "level", "radius", "found"),
    [
        ("drusen", 140, 8, True),
        ("drusen", 60, 8, False),
        ("haemorrhage", 60, 8, True),
        ("haemorrhage", 140, 8, False),
        ("geographic atrophy", 140, 60, True),
        ("scar", 60, 8, True),
        ("scar", 140, 8, True),
    ],
)
def test_the_wand_takes_a_spot_of_the_lesions_shade(lesion, level, radius, found):
    photo, true = np.full((400, 400, 3), 100, np.uint8), spot((400, 400), 200, 200, radius)
    photo[true] = level
    patch = outline_at(photo, (200, 200), 1, lesion)
    assert (patch[0].sum() if patch else 0) == pytest.approx(true.sum() * found, rel=0.1)


SHAPE = (300, 300)
UNMARKED = np.zeros(SHAPE, np.uint8)


def lit(*spots):
    photo = np.full((*SHAPE, 3), 100, np.uint8)
    photo[np.any(spots, axis=0)] = 140
    return photo


def whole(patch):
    pixels, (top, left) = patch
    mask = np.zeros(SHAPE, bool)
    mask[top : top + len(pixels), left : left + pixels.shape[1]] = pixels
    return mask


@pytest.mark.parametrize("centre", [(150, 150), (12, 288)])
def test_the_wand_takes_the_whole_spot_around_a_predicted_pinpoint(centre):
    druse, pinpoint = spot(SHAPE, *centre, 10), spot(SHAPE, *centre, 2)
    assert dice(whole(accepted_at(lit(druse), pinpoint, centre, 1, 1)), druse) > 0.95


@pytest.mark.parametrize("radius", [9, 14])
def test_the_wand_keeps_an_outline_that_already_covers_its_spot(radius):
    outline = spot(SHAPE, 150, 150, radius)
    taken = accepted_at(lit(spot(SHAPE, 150, 150, 10)), outline, (150, 157), 1, 1)
    assert np.array_equal(whole(taken), outline)


def test_rejecting_covers_the_spot_and_its_crumbs_and_spares_the_neighbours():
    reflex, neighbour = spot(SHAPE, 150, 150, 10), spot(SHAPE, 150, 171, 9)
    clicked, crumb, painted = (spot(SHAPE, row, 150, 2) for row in (150, 161, 140))
    mask, marks = clicked | crumb | painted | neighbour, painted.astype(np.uint8)
    covered = whole(rejected_at(lit(reflex), mask, marks, (150, 150), 1, 1))
    assert np.array_equal(mask & ~covered, painted | neighbour)
    assert covered[spot(SHAPE, 155, 150, 6)].all()
    assert not covered[~spot(SHAPE, 150, 150, 15)].any()
    assert rejected_at(lit(reflex), mask, UNMARKED, (50, 50), 1, 1) is None


def test_rejecting_does_not_surround_a_larger_neighbour_on_the_same_spot():
    clicked, neighbour = spot(SHAPE, 150, 136, 3), spot(SHAPE, 150, 152, 8)
    photo = lit(spot(SHAPE, 150, 138, 6), spot(SHAPE, 150, 152, 10))
    covered = whole(rejected_at(photo, clicked | neighbour, UNMARKED, (150, 136), 1, 1))
    assert covered[spot(SHAPE, 150, 135, 4)].all()
    assert not covered[:, 144:].any()
