"""Each lesion's colour, which is the same in the window and in reports."""

import colorsys
from collections.abc import Iterable

from drusenstudio.labels import BUILT_IN_LESIONS
from drusenstudio.render.overlay import PREDICTION, Colour

# None is a fundus colour, or that of the grid or the background brush.
_BUILT_IN: dict[str, Colour] = dict(
    zip(
        BUILT_IN_LESIONS,
        (
            PREDICTION,
            (178, 140, 255),
            (255, 175, 205),
            (0, 185, 145),
            (175, 255, 50),
            (255, 60, 220),
        ),
        strict=True,
    )
)
_GOLDEN_RATIO = 0.618


def lesion_colours(lesions: Iterable[str]) -> dict[str, Colour]:
    """Give a colour to each of a study's lesions, in the order in which they were first used."""
    colours, own = {}, 0
    for lesion in lesions:
        colours[lesion] = _BUILT_IN.get(lesion) or _own_colour(own)
        own += lesion not in _BUILT_IN
    return colours


def _own_colour(place: int) -> Colour:
    """A colour from green to violet, well apart from those just before it."""
    hue = 0.3 + 0.5 * ((0.6 + place * _GOLDEN_RATIO) % 1)
    red, green, blue = colorsys.hsv_to_rgb(hue, 0.65 if place % 2 == 0 else 0.4, 1)
    return round(255 * red), round(255 * green), round(255 * blue)
