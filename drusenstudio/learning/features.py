"""Turns a photograph into what the learner sees: feature planes, and a signature."""

import numpy as np

from drusenstudio.fundus.field import resize
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.network import network_input, run_network
from drusenstudio.learning.retina import Retina
from drusenstudio.texture import vocabulary, wavelets
from drusenstudio.texture.vocabulary import Named

FEATURE_SET = "planes-2"
NETWORKS = ("starter-1",)
NAMES = (
    *("starter model", "starter model, nearby peak", "starter model, surroundings"),
    *("distance from disc", "distance from fovea", "distance from rim"),
    *vocabulary.NAMES,
)
STARTER = 0


def compute_planes(retina: Retina) -> np.ndarray:
    """Uint8 (len(NAMES), rows, cols) at the working scale."""
    corrected = network_input(level(retina.picture, retina.inside), retina.inside)
    groups = [
        vocabulary.local_planes(retina.picture, corrected[:3]),
        vocabulary.regional_planes(corrected[1]),
        vocabulary.logit_planes("starter model", run_network("starter-1", corrected)[0]),
        _place_planes(retina),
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
