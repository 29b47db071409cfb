"""Turns a photograph into what the learner sees: feature planes, descriptors and a signature.

Whatever changes a value computed here needs a new `FEATURE_SET`, and released ensembles of the old
one need a module like `format_1`.
"""

from itertools import islice

import cv2
import numpy as np

from drusenstudio.fundus.field import resize
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.network import describe_picture, network_input, run_network
from drusenstudio.learning.eye_judge import TEXTURE_VALUES, Marked, judge_eye
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.starter import cover_of, judge, judge_input, judged
from drusenstudio.texture import shapes, vocabulary, wavelets
from drusenstudio.texture.vocabulary import Named, to_bytes

FEATURE_SET = "planes-2"
NETWORKS = ("starter-1", "judge-2", "eye-judge-2", "descriptor-2", "patches-2")

CELL_PX, DESCRIPTORS, DESCRIPTOR_STEP = 8, 96, 1 / 20
"""Each square cell has this many descriptors, stored as 128 + value / DESCRIPTOR_STEP."""
_WITH_SURROUNDINGS = 32

_NETWORK_PLANES = ("starter model", "bright spot", "dark patch", "pale patch")
SIGNED_PLANES = (
    *("bright spot", "dark patch", "pale patch", "green contrast", "green contrast, smoothed"),
    *("green contrast, widely smoothed", "red contrast", "blue contrast"),
    *("yellowness", "green over red"),
    *("curvature 3 px, most", "curvature 3 px, least"),
    *("curvature 6 px, most", "curvature 6 px, least"),
)
FINE_PLANES = (
    *SIGNED_PLANES,
    *("top-hat 8 px", "top-hat 32 px", "dark top-hat 4 px", "dark top-hat 12 px"),
    *("peak nearby", "share of peak 3 px", "share of peak 8 px"),
    *("trough nearby", "share of trough", "dark blot"),
)
"""The planes that the probe reads, to place an edge. The trees read all of `NAMES`."""

NAMES = tuple(
    dict.fromkeys(
        (
            *FINE_PLANES,
            *(
                f"{name}, {kind}"
                for name in _NETWORK_PLANES
                for kind in ("nearby peak", "surroundings")
            ),
            "starter model",
            *("distance from disc", "distance from fovea", "distance from rim"),
            *vocabulary.NAMES,
            *shapes.NAMES,
            "eye judge",
        )
    )
)
STARTER, EYE_VERDICT = NAMES.index("starter model"), NAMES.index("eye judge")


def corrected_picture(retina: Retina) -> np.ndarray:
    """The illumination-corrected picture and its field, as the networks take them."""
    return network_input(level(retina.picture, retina.inside), retina.inside)


def describe(retina: Retina) -> np.ndarray:
    """The descriptors as float32 (DESCRIPTORS, rows / 8, cols / 8)."""
    return describe_picture(retina.picture, retina.inside, retina.get(corrected_picture))


def compute_descriptors(retina: Retina) -> np.ndarray:
    """The descriptors as samples store them: uint8 (rows / 8, cols / 8, DESCRIPTORS).

    The network's weakest outputs give way to the mean of its strongest over the surroundings.
    """
    described = retina.get(describe).copy()
    for own, wider in zip(described, described[-_WITH_SURROUNDINGS:], strict=False):
        cv2.GaussianBlur(2 * own, (0, 0), 2.5, dst=wider)
    stored = to_bytes(described.reshape(DESCRIPTORS, -1), 1 / DESCRIPTOR_STEP, 128)
    return cv2.transpose(stored).reshape(*described.shape[1:], DESCRIPTORS)


def outline(retina: Retina) -> np.ndarray:
    """The log-odds of drusen by the starter model's first stage, at half the working scale."""
    return run_network("starter-1", retina.get(corrected_picture))[0]


def seen_by_judges(retina: Retina) -> np.ndarray:
    """What the starter model's judges see of each cell: float32 (channels, rows / 8, cols / 8)."""
    return judge_input(retina.get(outline), retina.get(describe))


def close_verdict(retina: Retina) -> np.ndarray:
    """The judge's log-odds of drusen, for each cell."""
    return judge(retina.get(seen_by_judges))


def marked_cells(retina: Retina) -> Marked:
    """The cells that the starter model's first stage marks."""
    seen = retina.get(seen_by_judges)
    inside = resize(retina.inside[::2, ::2].astype(np.float32), seen.shape[1:])
    return Marked.find(seen, cover_of(retina.get(outline), inside.shape[::-1]), inside)


def eye_verdict(retina: Retina) -> np.ndarray:
    """The eye judge's log-odds of drusen, at a sixteenth of the working scale."""
    return judge_eye(retina.get(marked_cells), retina.get(close_verdict))


def eye_texture(retina: Retina) -> np.ndarray:
    """How much each descriptor varies over the whole retina, as uint8 (TEXTURE_VALUES,)."""
    spreads = retina.get(marked_cells).overall[None, -TEXTURE_VALUES:]
    return to_bytes(spreads, 1 / DESCRIPTOR_STEP, 128)[0]


def starter_logits(retina: Retina) -> np.ndarray:
    """The starter model's log-odds of drusen, at half the working scale."""
    return judged(retina.get(outline), retina.get(close_verdict))


def compute_planes(retina: Retina) -> np.ndarray:
    """Uint8 (len(NAMES), rows, cols) at the working scale."""
    corrected = retina.get(corrected_picture)
    logits = retina.get(starter_logits), retina.get(outline), *run_network("patches-2", corrected)
    groups = [
        vocabulary.local_planes(retina.picture, corrected[:3]),
        vocabulary.regional_planes(corrected[1]),
        shapes.shape_planes(corrected[1]),
        *map(vocabulary.logit_planes, _NETWORK_PLANES, logits),
        _place_planes(retina),
        islice(vocabulary.logit_planes("eye judge", retina.get(eye_verdict)), 1),
    ]
    return vocabulary.stack_planes(NAMES, groups, retina.inside.shape)


def _place_planes(retina: Retina) -> Named:
    shape = retina.inside.shape
    yield "distance from rim", vocabulary.rim_plane(retina.inside)
    yield "distance from disc", vocabulary.distance_plane(shape, retina.disc, 300)
    yield "distance from fovea", vocabulary.distance_plane(shape, retina.fovea, 700)


def compute_signature(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The values by which a working picture finds its cluster."""
    green = network_input(level(picture, inside), inside)[1]
    side = wavelets.SIGNATURE_SIZE_PX
    shape = [round(length * side / max(inside.shape)) for length in inside.shape]

    def square(array: np.ndarray) -> np.ndarray:
        padding = [(0, side - shape[0]), (0, side - shape[1]), (0, 0)][: array.ndim]
        return np.pad(resize(array, tuple(shape)), padding)

    return wavelets.signature(square(picture), square(green), square(inside * np.uint8(255)) == 255)
