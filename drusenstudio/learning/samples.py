"""Draws a bounded set of samples from a labelled photograph, and mixes such sets for a retrain."""

from collections.abc import Sequence

import cv2
import numpy as np

from drusenstudio.labels import Mark
from drusenstudio.learning.features import NAMES, STARTER, compute_planes
from drusenstudio.learning.retina import Retina

SAMPLE = np.dtype([("weight", "<f4"), ("mark", "u1"), ("planes", "u1", len(NAMES))])
"""One pixel. A photograph's samples are shuffled, so that any first few stand for them all.

`weight` is the evidence, in pixels, that the photograph would hold if all were like this one.
"""

OWN_BUDGET = 7000

_CANDIDATE_LEVEL = 112
"""From this value of the starter plane (probability 0.17), an unpainted pixel may be a druse."""

# Evidence for each pixel of a kind, against 1 for painted background.
_WEAK_BACKGROUND = 0.25
_MISSED_DRUSEN = 1.7
_UNTOUCHED_CANDIDATE = 0.25
_UNTOUCHED_AT_FIRST_PX, _UNTOUCHED_PER_CORRECTION = 250, 0.3
_TOP_HAT = NAMES.index("top-hat 16 px")

_Stratum = tuple[np.ndarray, Mark, int, float]  # its pixels, their mark, how many to draw, evidence


def _evidence(region: np.ndarray, knee_px: int) -> float:
    """Neighbours repeat each other, so past the knee evidence grows as the root of the area."""
    area = int(np.count_nonzero(region))
    return area / (1 + area / knee_px) ** 0.5


def _approved_strata(drusen: np.ndarray, rest: np.ndarray, bright: np.ndarray) -> list[_Stratum]:
    hard = bright | cv2.dilate(drusen.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    parts = (
        (drusen, Mark.LESION, 900),
        (rest & hard, Mark.BACKGROUND, 1300),
        (rest & ~hard, Mark.BACKGROUND, 300),
    )
    return [(region, mark, most, float(np.count_nonzero(region))) for region, mark, most in parts]


def _painted_strata(
    drusen: np.ndarray,
    background: np.ndarray,
    rest: np.ndarray,
    bright: np.ndarray,
    candidate: np.ndarray,
) -> list[_Stratum]:
    """Graders paint the model's mistakes, so marks alone would teach that it is always wrong.

    Unpainted pixels are drawn too, with little weight, to stand for what needed no correction.
    """
    untouched, plain = rest & candidate, rest & ~candidate
    # Leaving a candidate alone says little until the grader has worked on its like.
    worked = _evidence(drusen | (background & candidate), 300)
    left_alone = min(
        _UNTOUCHED_CANDIDATE * _evidence(untouched, 3000),
        _UNTOUCHED_AT_FIRST_PX + _UNTOUCHED_PER_CORRECTION * worked,
    )
    return [
        (drusen, Mark.LESION, 800, _MISSED_DRUSEN * _evidence(drusen, 300)),
        (background, Mark.BACKGROUND, 700, _evidence(background, 300)),
        (untouched, Mark.UNPAINTED, 500, left_alone),
        *(
            (region, Mark.UNPAINTED, most, _WEAK_BACKGROUND * float(np.count_nonzero(region)))
            for region, most in ((plain & bright, 400), (plain & ~bright, 200))
        ),
    ]


def draw_samples(
    retina: Retina, marks: np.ndarray, approved: bool, has_starter: bool
) -> np.ndarray:
    """Samples from uint8 `marks` at the working scale. All of an approved mask is a label."""
    planes, inside = retina.get(compute_planes), retina.inside
    drusen, background, rest = (
        (marks == mark.value) & inside for mark in (Mark.LESION, Mark.BACKGROUND, Mark.UNPAINTED)
    )
    # Most of a retina is plain and teaches little, so bright pixels are drawn more often.
    bright = (planes[STARTER] > 88) | (planes[_TOP_HAT] > 70)
    if approved:
        strata = _approved_strata(drusen, rest, bright)
    elif drusen.any() or background.any():
        candidate = (planes[STARTER] >= _CANDIDATE_LEVEL) & has_starter
        strata = _painted_strata(drusen, background, rest, bright, candidate)
    else:
        return np.empty(0, SAMPLE)
    rng, parts = np.random.default_rng(0), []
    for region, mark, most, evidence in strata:
        pixels = np.flatnonzero(region)
        chosen = np.sort(rng.choice(pixels, min(most, len(pixels)), replace=False))
        part = np.empty(len(chosen), SAMPLE)
        part["planes"] = planes.reshape(len(planes), -1)[:, chosen].T
        part["mark"], part["weight"] = mark, evidence / max(len(chosen), 1)
        parts.append(part)
    samples = np.concatenate(parts)
    samples["weight"] *= len(samples)
    return samples[rng.permutation(len(samples))]


def is_anchor(samples: np.ndarray) -> np.ndarray:
    """Which samples are unpainted pixels that may be drusen."""
    return (samples["mark"] == Mark.UNPAINTED) & (samples["planes"][:, STARTER] >= _CANDIDATE_LEVEL)


def bytes_to_replay(photographs: int) -> int:
    """How much of each photograph's stored samples a fit reads."""
    return max(OWN_BUDGET // photographs, 2) * SAMPLE.itemsize


def are_sound(stored: bytes) -> bool:
    """Whether stored samples hold only marks and weights that could have been drawn."""
    samples = np.frombuffer(stored, SAMPLE)
    weights = samples["weight"]
    return bool(((samples["mark"] <= Mark.BACKGROUND) & (weights > 0) & (weights < 1e9)).all())


def join(stored: Sequence[bytes], share: float = 1.0) -> np.ndarray:
    """Samples from the first bytes of several photographs' stores, weighted to stand for them."""
    counts = np.array([len(part) // SAMPLE.itemsize for part in stored], int)
    joined = np.frombuffer(bytearray().join(stored), SAMPLE)
    joined["weight"] *= np.repeat(share / counts, counts)
    return joined
