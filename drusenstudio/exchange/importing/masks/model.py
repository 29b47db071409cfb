"""What every kind of mask file is read into."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeGuard

import numpy as np

Shape = tuple[int, int]

BACKGROUND, CANNOT_GRADE, LEFT_OUT = "background", "cannot grade", "left out"
NO_LESION = (BACKGROUND, CANNOT_GRADE, LEFT_OUT)
"""What a class may mean besides a lesion. Background cuts a hole; what is left out does nothing."""


def is_lesion(meaning: str | None) -> TypeGuard[str]:
    """Whether a class's meaning is a lesion, rather than unknown or one of NO_LESION."""
    return bool(meaning) and meaning not in NO_LESION


class Patch(NamedTuple):
    """Bool `pixels` of one class, whose corner lies at (top, left) in the photograph.

    `flat` names the kind of a shape that has no area, such as a point.
    """

    label: str
    pixels: np.ndarray
    top: int = 0
    left: int = 0
    flat: str = ""

    def lay_on(self, plane: np.ndarray, value: bool) -> None:
        """Set its pixels in a plane. Whatever lies outside the plane is dropped."""
        pixels = self.pixels[max(0, -self.top) :, max(0, -self.left) :]
        window = plane[max(0, self.top) :, max(0, self.left) :][: len(pixels), : pixels.shape[1]]
        window[pixels[: window.shape[0], : window.shape[1]]] = value


@dataclass(eq=False)
class Mask:
    """One photograph's entry in an annotation file.

    `names` are the paths that may be its photograph's, likeliest first. `labels` are those that
    it uses, and `offered` those that its annotator could have used. `graded` is given only by
    DrusenStudio's own exports. `patches` come in drawing order, for a photograph of a given shape.
    """

    file: Path
    names: list[str]
    labels: list[str]
    patches: Callable[[Shape], Iterable[Patch]]
    offered: list[str] = field(default_factory=list)
    graded: list[str] | None = None
    unapproved: list[str] = field(default_factory=list)  # labels that are our own predictions
    picture: Path | None = None  # the photograph's copy that lies beside the annotations
    lists_images: str = ""  # the name of a format that lists even the images nobody looked at


class Graded(NamedTuple):
    """A photograph's bool masks. A lesion that is not in `lesions` was not graded."""

    lesions: dict[str, np.ndarray]
    ungradable: np.ndarray

    def draw(self, patch: Patch, meaning: str) -> None:
        """Lay a patch over the masks."""
        if meaning == BACKGROUND:
            planes = list(self.lesions.values())
        elif meaning == CANNOT_GRADE:
            planes = [self.ungradable]
        else:
            planes = [self.lesions[meaning]] if meaning in self.lesions else []
        for plane in planes:
            patch.lay_on(plane, meaning != BACKGROUND)
