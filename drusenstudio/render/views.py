"""The ways to look at a photograph."""

from collections.abc import Callable

import cv2
import numpy as np

VIEWS = ("Colour", "Red-free", "Contrast-enhanced", "Illumination-levelled", "Uncertainty")


def apply_view(
    view: str,
    frame: np.ndarray,
    background: Callable[[], np.ndarray],
    uncertainty: Callable[[], np.ndarray],
) -> np.ndarray:
    """RGB `frame` in one of VIEWS. The two functions give float32 arrays of the frame's size."""
    if view == "Colour":
        return frame
    if view in ("Red-free", "Uncertainty"):
        light = max(float(np.percentile(frame[::8, ::8, 1], 90)), 20)
        grey = cv2.merge([cv2.convertScaleAbs(frame[..., 1], alpha=150 / light)] * 3)
        if view == "Red-free":
            return grey
        heat = cv2.applyColorMap(
            cv2.convertScaleAbs(uncertainty(), alpha=255), cv2.COLORMAP_INFERNO
        )
        return cv2.addWeighted(grey, 0.45, cv2.cvtColor(heat, cv2.COLOR_BGR2RGB), 0.8, 0)
    smooth = background()
    lit = smooth[..., 1:2] > 0
    if view == "Contrast-enhanced":
        shown = smooth + 3 * (frame - smooth)
    else:
        shown = (frame - smooth) / (smooth + smooth[..., 1:2] + 20) * 600 + np.array(
            [165, 115, 75], np.float32
        )
    return (np.clip(shown, 0, 255) * lit).astype(np.uint8)
