"""Draws a bounded set of samples from a labelled photograph, and joins such sets for a retrain."""

from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np

from drusenstudio.labels import Mark
from drusenstudio.learning.features import (
    CELL_PX,
    DESCRIPTOR_STEP,
    DESCRIPTORS,
    NAMES,
    STARTER,
    compute_descriptors,
    compute_planes,
    eye_texture,
)
from drusenstudio.learning.retina import Retina


class Kind(IntEnum):
    """What is known of a sample."""

    LESION = 0
    BACKGROUND = 1
    REJECTED = 2  # background, in an outline of the starter model that was rejected whole
    UNPAINTED = 3  # most likely background, though it may be a lesion that is yet to be painted
    REHEARSED = 4  # no label: whatever was known of it before should stay
    WHOLE_EYE = 5  # no pixel: its first descriptors hold the photograph's `eye_texture`


SAMPLE = np.dtype(
    [
        ("weight", "<f4"),
        ("kind", "u1"),
        ("planes", "u1", len(NAMES)),
        ("descriptors", "u1", DESCRIPTORS),
    ]
)
"""One pixel. A photograph's samples are shuffled, so that any first few stand for them all.
Its samples of drusen start with one of the kind WHOLE_EYE.

A sample's `weight` divided by the number of its photograph's samples that are read is the number of
painted pixels that it stands for.
"""

REPLAYED = 16000
"""A retrain reads no more samples than this, however many photographs there are."""

OUTLINE_LEVEL, CANDIDATE_LEVEL = 128, 100
"""In the starter's plane: above the first it outlines, and from the second a pixel may be a druse."""

_SURVEYED, _MOST_OF_A_MARK, _MOST_BESIDE = 1600, 600, 300
_BESIDE_PX = 4
# The evidence in one pixel of each kind, against 1 for painted background.
_UNPAINTED, _UNPAINTED_BESIDE, _APPROVED = 0.1, 0.2, 0.4
# A lesion is rare, so counting it double brings the outline nearest to the grader's. Drusen in an
# approved mask count singly, or approving the starter's outlines as they are would widen them.
_LESION = 2.0
_KNEE_PX = 2000

_CONTRAST = NAMES.index("green contrast")


def representative_pixels(retina: Retina) -> tuple[np.ndarray, np.ndarray]:
    """Pixels that stand for the whole field: their flat indices, and how many each stands for.

    Most of a retina is plain and teaches little, so what stands out is drawn more often.
    """
    planes, inside = retina.get(compute_planes)[:, ::2, ::2], retina.inside[::2, ::2]
    described = (retina.get(compute_descriptors) - np.float32(128)) * np.float32(DESCRIPTOR_STEP)
    unusual = cv2.resize(np.square(described).mean(axis=2), inside.shape[::-1])
    contrast = np.abs(planes[_CONTRAST] - np.float32(112)) / 36
    salience = 0.1 + np.minimum(unusual, 2) ** 2 * (1 + contrast) + np.minimum(contrast, 2) ** 2
    salience += 3 * (planes[STARTER] >= CANDIDATE_LEVEL)
    running = np.cumsum(salience * inside, dtype=float)
    steps = np.arange(_SURVEYED) + np.random.default_rng(0).random(_SURVEYED)
    chosen = np.searchsorted(running, steps * running[-1] / _SURVEYED, side="right")
    rows, cols = np.divmod(chosen, inside.shape[1])
    areas_px = 4 * running[-1] / _SURVEYED / salience[rows, cols]
    return 2 * rows * retina.inside.shape[1] + 2 * cols, areas_px


def samples_at(retina: Retina, pixels: np.ndarray) -> np.ndarray:
    """Samples with the features of some pixels, given by flat index, and with nothing else set."""
    planes, cells = retina.get(compute_planes), retina.get(compute_descriptors)
    samples = np.zeros(len(pixels), SAMPLE)
    if len(pixels):
        samples["planes"] = planes.reshape(len(planes), -1)[:, pixels].T
        rows, cols = (
            ((place[None] + 0.5) / CELL_PX - 0.5).astype(np.float32)
            for place in np.divmod(pixels, planes.shape[2])
        )
        samples["descriptors"] = cv2.remap(
            cells, cols, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )[0]
    return samples


def draw_samples(
    retina: Retina, marks: np.ndarray, approved: bool, has_starter: bool
) -> np.ndarray:
    """Draw samples from uint8 `marks` at the working scale.

    In an approved mask, all the rest is background. Otherwise graders paint only the model's
    mistakes, so marks alone would teach that it is always wrong. Unpainted pixels are drawn too,
    with little weight, to stand for what needed no correction.
    """
    rng, flat_marks = np.random.default_rng(0), marks.ravel()
    lesion, background = (marks == mark.value for mark in (Mark.LESION, Mark.BACKGROUND))
    reach = np.ones((2 * _BESIDE_PX + 1,) * 2, np.uint8)
    beside = cv2.dilate(lesion.view(np.uint8), reach).view(bool) & (marks == Mark.UNPAINTED.value)
    if approved:
        rest, rest_evidence = Kind.BACKGROUND, _APPROVED
        evidence = _APPROVED * (1 if has_starter else _LESION), _APPROVED, _APPROVED
    else:
        rest, rest_evidence = Kind.UNPAINTED, _UNPAINTED
        evidence = _LESION, 1.0, _UNPAINTED_BESIDE
    strata = []
    for region, kind, most, each in zip(
        (lesion, background, beside),
        (Kind.LESION, Kind.BACKGROUND, rest),
        (_MOST_OF_A_MARK, _MOST_OF_A_MARK, _MOST_BESIDE * (1 + approved)),
        evidence,
        strict=True,
    ):
        pixels = np.flatnonzero(region & retina.inside)
        chosen = np.sort(rng.choice(pixels, min(most, len(pixels)), replace=False))
        # Neighbours repeat each other, so past the knee a stroke counts by the root of its area.
        total = each * len(pixels) / (1 if approved else np.sqrt(1 + len(pixels) / _KNEE_PX))
        strata.append((chosen, kind, np.full(len(chosen), total / max(len(chosen), 1))))
    if not (approved or any(len(chosen) for chosen, _, _ in strata)):
        return np.empty(0, SAMPLE)
    pixels, areas_px = retina.get(representative_pixels)
    free = (flat_marks[pixels] == Mark.UNPAINTED.value) & ~beside.ravel()[pixels]
    strata.append((pixels[free], rest, rest_evidence * areas_px[free]))

    pixels = np.concatenate([pixels for pixels, _, _ in strata])
    samples = samples_at(retina, pixels)
    samples["kind"] = np.concatenate([np.full(len(pixels), kind) for pixels, kind, _ in strata])
    samples["weight"] = np.concatenate([weights for _, _, weights in strata]) * len(samples)
    if has_starter:
        candidate = samples["planes"][:, STARTER] >= CANDIDATE_LEVEL
        kinds = samples["kind"]
        kinds[candidate & (kinds == Kind.UNPAINTED)] = Kind.REHEARSED
        standing = lesion if approved else _left_standing(retina, marks)
        apart = cv2.dilate(standing.view(np.uint8), reach, iterations=2).ravel()[pixels] == 0
        kinds[candidate & apart & (kinds == Kind.BACKGROUND)] = Kind.REJECTED
    shuffled = samples[rng.permutation(len(samples))]
    return np.concatenate([_whole_eye(retina), shuffled]) if has_starter else shuffled


def _whole_eye(retina: Retina) -> np.ndarray:
    sample, texture = np.ones(1, SAMPLE), retina.get(eye_texture)
    sample["kind"], sample["descriptors"][0, : len(texture)] = Kind.WHOLE_EYE, texture
    return sample


def _left_standing(retina: Retina, marks: np.ndarray) -> np.ndarray:
    """What is painted as drusen, or outlined by the starter model and not painted out, but for crumbs."""
    outlined = retina.get(compute_planes)[STARTER] > OUTLINE_LEVEL
    untouched = (outlined & (marks == Mark.UNPAINTED.value)).view(np.uint8)
    whole = cv2.morphologyEx(untouched, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return whole.view(bool) | (marks == Mark.LESION.value)


def outlined_and_unpainted(samples: np.ndarray) -> np.ndarray:
    """Whether each sample lies in an outline of the starter model that no stroke has touched."""
    return (samples["kind"] == Kind.REHEARSED) & (samples["planes"][:, STARTER] > OUTLINE_LEVEL)


def bytes_to_replay(photographs: int) -> int:
    """How much of each photograph's stored samples a retrain reads."""
    return max(REPLAYED // photographs, 3) * SAMPLE.itemsize


def are_sound(stored: bytes) -> bool:
    """Whether stored samples hold only kinds and weights that could have been drawn."""
    samples = np.frombuffer(stored, SAMPLE)
    weights = samples["weight"]
    return bool(((samples["kind"] < len(Kind)) & (weights > 0) & (weights < 1e12)).all())


def join(stores: Sequence[bytes]) -> np.ndarray:
    """Samples from the first bytes of several photographs' stores, weighted to stand for them."""
    counts = np.array([len(part) // SAMPLE.itemsize for part in stores], int)
    joined = np.frombuffer(bytearray().join(stores), SAMPLE)
    joined["weight"] /= np.repeat(counts, counts)
    return joined
