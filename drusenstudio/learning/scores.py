"""How well masks match."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Overlap:
    """The pixels that are found, true, and both. Adding overlaps pools their photographs.

    A ratio with nothing to count is None.
    """

    both: int = 0
    found: int = 0
    true: int = 0

    @classmethod
    def of(cls, found: np.ndarray, true: np.ndarray) -> "Overlap":
        """Count the overlap of two bool masks."""
        return cls(*(int(np.count_nonzero(mask)) for mask in (found & true, found, true)))

    def __add__(self, other: "Overlap") -> "Overlap":
        return Overlap(self.both + other.both, self.found + other.found, self.true + other.true)

    @property
    def dice(self) -> float | None:
        return 2 * self.both / (self.found + self.true) if self.found + self.true else None

    @property
    def precision(self) -> float | None:
        return self.both / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.both / self.true if self.true else None
