"""One photograph as the learner takes it, with its features computed when first needed."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from drusenstudio.fundus.field import Field

Computed = TypeVar("Computed")
Point = tuple[float, float]


class Retina:
    """The working picture, with the landmarks as (row, col) in it. Threads may share one."""

    def __init__(
        self, pixels: np.ndarray, field: Field, disc: Point | None, fovea: Point | None
    ) -> None:
        """`disc` and `fovea` are in the photograph's own pixels."""
        self.field, self.picture, self.inside = (
            field,
            field.to_working(pixels),
            field.working_mask(),
        )
        self.disc, self.fovea = (point and field.point_in_working(point) for point in (disc, fovea))
        self._computed: dict[object, Any] = {}
        self._turn = threading.RLock()

    def get(self, compute: Callable[["Retina"], Computed]) -> Computed:
        """The result of `compute` for this photograph. It runs only once."""
        with self._turn:
            if compute not in self._computed:
                self._computed[compute] = compute(self)
            return self._computed[compute]
