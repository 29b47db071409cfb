"""Runs the small frozen networks in `resources/` through OpenCV."""

import math
import threading
from functools import cache

import cv2
import numpy as np

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.illumination import relative_colour

_STRIDE_PX = 64
_turns: dict[str, threading.Lock] = {}  # a Net keeps its input and buffers between calls


@cache
def _load(name: str) -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.fromfile(RESOURCES / f"{name}.onnx", np.uint8))


def run_network(name: str, planes: np.ndarray, step_px: int = 2) -> np.ndarray:
    """Run a shipped network on float32 (channels, rows, cols).

    Returns (outputs, rows / step_px, cols / step_px), with the sizes rounded up.
    """
    _, rows, cols = planes.shape
    out_rows, out_cols = math.ceil(rows / step_px), math.ceil(cols / step_px)
    # Each side is padded up to a multiple of the stride.
    padded = np.pad(planes, ((0, 0), (0, -rows % _STRIDE_PX), (0, -cols % _STRIDE_PX)))
    with _turns.setdefault(name, threading.Lock()):
        network = _load(name)
        network.setInput(padded[None])
        return network.forward()[0, :, :out_rows, :out_cols].copy()


def network_input(levelled: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """What every network sees: levelled RGB with its extremes compressed, and the field."""
    planes = np.empty((4, *inside.shape), np.float32)
    np.divide(levelled, 2 + np.abs(levelled) / 4, out=planes[:3])
    planes[3] = inside
    return planes


def describe_picture(picture: np.ndarray, inside: np.ndarray, corrected: np.ndarray) -> np.ndarray:
    """What a network distilled from DINOv2 sees: float32 (96, rows / 8, cols / 8).

    `corrected` is the picture's `network_input`.
    """
    planes = np.concatenate([corrected[:3], 2 * relative_colour(picture, inside)])
    return run_network("descriptor-2", planes, step_px=8)
