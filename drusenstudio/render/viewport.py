"""Resamples the part of a photograph that is in view, so drawing costs the same at any size."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from drusenstudio.fundus.field import Field


def pyramid(picture: np.ndarray) -> list[np.ndarray]:
    """The picture, then halves of it down to about 500 px."""
    tiers = [picture]
    while max(tiers[-1].shape) > 1000:
        tiers.append(cv2.resize(tiers[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return tiers


@dataclass(frozen=True)
class Viewport:
    """A frame of `shape` with its corner at (top, left), and `step` source pixels to its one."""

    top: float
    left: float
    step: float
    shape: tuple[int, int]

    def picture(self, tiers: list[np.ndarray], surround: tuple[int, int, int]) -> np.ndarray:
        tier = int(np.clip(np.log2(self.step), 0, len(tiers) - 1))
        return self._warp(tiers[tier], 2**tier, cv2.INTER_LINEAR, surround)

    def labels(self, labels: np.ndarray) -> np.ndarray:
        """A mask, marks or numbered drusen of the photograph's size, unblended."""
        source = labels.view(np.uint8) if labels.dtype == bool else labels
        return self._warp(source, 1, cv2.INTER_NEAREST, (0,)).view(labels.dtype)

    def plane(self, plane: np.ndarray, field: Field) -> np.ndarray:
        """An array of any size that spans the field's box."""
        within = replace(
            self, top=self.top - field.box[0].start, left=self.left - field.box[1].start
        )
        return within._warp(plane, field.box_shape[1] / plane.shape[1], cv2.INTER_LINEAR, (0,))

    def _warp(
        self, source: np.ndarray, shrunk: float, method: int, fill: tuple[int, ...]
    ) -> np.ndarray:
        step = self.step / shrunk
        x, y = (corner / shrunk + step / 2 - 0.5 for corner in (self.left, self.top))
        return cv2.warpAffine(
            source,
            np.array([[step, 0, x], [0, step, y]]),
            self.shape[::-1],
            flags=method | cv2.WARP_INVERSE_MAP,
            borderValue=fill,
        )
