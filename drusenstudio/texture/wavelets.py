"""Over-complete Lemarié wavelet frames, and the texture signature that clustering compares."""

from functools import cache

import numpy as np
import pywt

LEVELS = 4
SIGNATURE_SIZE_PX = 256

LOW_CHANNELS = 6
"""A signature starts with this many low-pass values, then has three a level, coarsest first."""


_HALF_LENGTH = 20


@cache
def lemarie_wavelet() -> pywt.Wavelet:
    """The cubic Battle-Lemarié filters, from the spline formula. Their taps never quite end."""
    frequency = 2 * np.pi * np.arange(1024) / 1024

    def autocorrelation(w: np.ndarray) -> np.ndarray:
        # The cubic B-spline's autocorrelation is the degree-7 B-spline at the integers.
        return (2416 + 2 * (1191 * np.cos(w) + 120 * np.cos(2 * w) + np.cos(3 * w))) / 5040

    response = np.cos(frequency / 2) ** 4
    response *= np.sqrt(autocorrelation(frequency) / autocorrelation(2 * frequency))
    taps = np.fft.ifft(response).real[np.arange(-_HALF_LENGTH, _HALF_LENGTH + 2)]
    wavelet = pywt.Wavelet("lemarie", pywt.orthogonal_filter_bank(taps))
    wavelet.orthogonal = True
    return wavelet


@cache
def _responses(shape: tuple[int, int]) -> np.ndarray:
    """The transform is a circular convolution, and with these long filters an FFT is far quicker."""
    impulse = np.zeros(shape, np.float32)
    impulse[0, 0] = 1
    low, *details = pywt.swt2(impulse, lemarie_wavelet(), LEVELS, trim_approx=True, norm=True)
    return np.fft.rfft2(np.concatenate([[low], *details]))


def wavelet_frames(plane: np.ndarray) -> list[np.ndarray]:
    """The undecimated transform: the low-pass plane, then (3, rows, cols) a level, coarsest first.

    Both sides must be multiples of 2 ** LEVELS.
    """
    frames = np.fft.irfft2(np.fft.rfft2(plane) * _responses(plane.shape), plane.shape)
    return [frames[0], *np.split(frames[1:], LEVELS)]


def signature(picture: np.ndarray, levelled_green: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Describe a whole photograph. All three arrays are SIGNATURE_SIZE_PX square.

    The scaling is fixed, so that a step of 1 is about the spread within one camera. New
    photographs therefore never move the signatures of the others.
    """
    low, *details = wavelet_frames(levelled_green)
    red, green, blue = np.log(picture[inside].astype(np.float32) + 8).T
    colour = [green.mean() / 0.35, (red - green).mean() / 0.08, (blue - green).mean() / 0.25]
    shading = [
        green.std() / 0.08,
        (red - green).std() / 0.04,
        np.log(low[inside].std() + 0.05) / 0.2,
    ]
    energies = [
        np.log(np.abs(band[inside]).mean() + 0.005) / 0.18 for level in details for band in level
    ]
    return np.array([*colour, *shading, *energies], float)
