import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops

from drusenstudio.texture import measures
from tests.helpers import spot

NOISE = np.random.default_rng(0).normal(size=(96, 128)).astype(np.float32)
STRIPES = np.tile(np.sin(np.arange(128, dtype=np.float32) * np.pi / 2), (96, 1))


def test_top_hat_is_the_picture_less_its_opening():
    grey = (NOISE * 30 + 128).astype(np.uint8)
    expected = ndimage.white_tophat(grey, footprint=measures.disk(4))
    assert np.array_equal(measures.top_hat(grey, 4)[8:-8, 8:-8], expected[8:-8, 8:-8])


@pytest.mark.parametrize("radius", [4, 8, 16])
def test_top_hat_keeps_only_what_is_smaller_than_its_disk(radius):
    small, large = (spot((128, 160), 64, 80, r) * np.uint8(100) for r in (radius / 2, radius * 2))
    assert measures.top_hat(small, radius)[64, 80] == 100
    assert measures.top_hat(large, radius)[64, 80] == 0


def test_co_occurrence_matches_the_matrix():
    levels = np.clip(ndimage.gaussian_filter(NOISE, 1) * 8 + 8, 0, 15).astype(np.uint8)
    matrix = graycomatrix(levels[18:79, 34:95], [1], [0, np.pi / 2], 16, True, True)
    found = [plane[48, 64] for plane in measures.co_occurrence(levels.astype(np.float32), 61)]
    expected = [graycoprops(matrix, n).mean() for n in ("contrast", "homogeneity", "correlation")]
    assert found == pytest.approx(expected, rel=0.02)


def test_edge_histogram_tells_vertical_from_horizontal():
    for picture, kind in ((STRIPES, 0), (STRIPES.T.copy(), 1)):
        assert measures.edge_histogram(picture, 9, 0.1)[kind][40, 40] == pytest.approx(1)


def test_tamura_measures_order_textures_as_the_eye_does():
    coarse = ndimage.gaussian_filter(NOISE, 4)
    assert measures.tamura_coarseness(coarse, 31)[48, 64] > 2.5
    assert measures.tamura_coarseness(NOISE, 31)[48, 64] < 1
    assert measures.tamura_contrast(NOISE * 2, 41)[48, 64] == pytest.approx(2 / 3**0.25, rel=0.1)
    assert measures.tamura_directionality(STRIPES, 31)[48, 64] > 0.95
    assert measures.tamura_directionality(NOISE, 31)[48, 64] < 0.2


def test_gabor_energy_answers_to_one_orientation_of_stripes():
    strongest, weakest = measures.gabor_energy(STRIPES, 4)
    assert strongest[48, 64] > 10 * weakest[48, 64]
