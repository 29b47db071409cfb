import numpy as np
import pytest

from drusenstudio.grading.outlining import outline_at
from tests.helpers import spot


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
