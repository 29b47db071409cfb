"""Turns a photograph into what the learner sees: feature planes, and a signature."""

from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.fundus.field import Field, resize
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.landmarks import Landmarks, find_landmarks
from drusenstudio.fundus.network import network_input, run_network
from drusenstudio.parallel import in_threads
from drusenstudio.texture import vocabulary, wavelets
from drusenstudio.texture.vocabulary import NAMES, Named


@dataclass(frozen=True, eq=False)
class Features:
    """`planes` is uint8 (len(NAMES), rows, cols) and `inside` bool, both at the working scale."""

    field: Field
    planes: np.ndarray
    inside: np.ndarray


def compute_features(photo: np.ndarray, field: Field) -> Features:
    picture, inside = field.to_working(photo), field.working_mask()
    corrected = network_input(level(picture, inside), inside)
    landmarks = find_landmarks(picture, inside)
    logits = run_network("starter", corrected)
    planes = np.empty((len(NAMES), *inside.shape), np.uint8)

    def store(group: Named) -> None:
        for name, plane in group:
            cv2.resize(plane, inside.shape[::-1], dst=planes[NAMES.index(name)])

    groups = [
        vocabulary.local_planes(picture, corrected[:3]),
        vocabulary.regional_planes(corrected[1]),
        vocabulary.network_planes(logits),
        _place_planes(inside, landmarks),
    ]
    in_threads(store, groups)
    return Features(field, planes, inside)


def _place_planes(inside: np.ndarray, landmarks: Landmarks) -> Named:
    yield "distance from rim", vocabulary.rim_plane(inside)
    for name, spot in (("disc", landmarks.disc), ("fovea", landmarks.fovea)):
        if spot is None:
            plane = np.full((1, 1), 255, np.uint8)
        else:
            full_px = 4 * spot.radius_px if name == "disc" else 700
            plane = vocabulary.distance_plane(inside.shape, spot.row, spot.col, full_px)
        yield f"distance from {name}", plane


def compute_signature(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The values by which a working picture finds its cluster."""
    green = network_input(level(picture, inside), inside)[1]
    side = wavelets.SIGNATURE_SIZE_PX
    shape = [round(length * side / max(inside.shape)) for length in inside.shape]

    def square(array: np.ndarray) -> np.ndarray:
        padding = [(0, side - shape[0]), (0, side - shape[1]), (0, 0)][: array.ndim]
        return np.pad(resize(array, tuple(shape)), padding)

    return wavelets.signature(square(picture), square(green), square(inside * np.uint8(255)) == 255)
