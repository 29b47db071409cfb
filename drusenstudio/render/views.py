"""The ways to look at a photograph."""

from collections.abc import Callable
from enum import Enum

import cv2
import numpy as np


class View(Enum):
    """Each value is only the view's name in the window."""

    COLOUR = "Colour"
    RED_FREE = "Red-free"
    ENHANCED = "Contrast-enhanced"
    LEVELLED = "Illumination-levelled"
    UNCERTAINTY = "Uncertainty"


VIEWS = tuple(view.value for view in View)


def apply_view(
    view: View,
    frame: np.ndarray,
    background: Callable[[], np.ndarray],
    uncertainty: Callable[[], np.ndarray],
) -> np.ndarray:
    """RGB `frame` in a view. The two functions give float32 arrays of the frame's size."""
    if view is View.COLOUR:
        return frame
    if view in (View.RED_FREE, View.UNCERTAINTY):
        light = max(float(np.percentile(frame[::8, ::8, 1], 90)), 20)
        grey = cv2.merge([cv2.convertScaleAbs(frame[..., 1], alpha=150 / light)] * 3)
        if view is View.RED_FREE:
            return grey
        heat = cv2.applyColorMap(
            cv2.convertScaleAbs(uncertainty(), alpha=255), cv2.COLORMAP_INFERNO
        )
        return cv2.addWeighted(grey, 0.45, cv2.cvtColor(heat, cv2.COLOR_BGR2RGB), 0.8, 0)
    smooth = background()
    lit = smooth[..., 1:2] > 0
    if view is View.ENHANCED:
        shown = smooth + 3 * (frame - smooth)
    else:
        shown = (frame - smooth) / (smooth + smooth[..., 1:2] + 20) * 600 + np.array(
            [165, 115, 75], np.float32
        )
    return (np.clip(shown, 0, 255) * lit).astype(np.uint8)
