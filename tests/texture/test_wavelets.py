import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from drusenstudio.texture.wavelets import LEVELS, lemarie_wavelet, wavelet_frames


def test_the_taps_are_the_published_ones():
    taps = np.array(lemarie_wavelet().rec_lo) / np.sqrt(2)
    centre = taps.argmax()
    assert taps[centre : centre + 4] == pytest.approx([0.542, 0.307, -0.035, -0.078], abs=6e-4)
    assert taps[centre - 3 : centre + 1] == pytest.approx(taps[centre : centre + 4][::-1])


@given(st.integers(0, 1000))
def test_frames_reconstruct_the_picture_and_follow_a_shift(seed):
    plane = np.random.default_rng(seed).normal(size=(32, 48))
    low, *details = wavelet_frames(plane)
    back = pywt.iswt2([low, *map(tuple, details)], lemarie_wavelet(), norm=True)
    assert np.abs(back - plane).max() < 5e-3
    assert np.allclose(wavelet_frames(np.roll(plane, 1, 1))[-1], np.roll(details[-1], 1, 2))


def test_frames_are_those_of_pywavelets():
    plane = np.random.default_rng(0).normal(size=(32, 48))
    expected = pywt.swt2(plane, lemarie_wavelet(), LEVELS, trim_approx=True, norm=True)
    for found, frame in zip(wavelet_frames(plane), expected, strict=True):
        assert np.allclose(found, frame, atol=1e-5)
