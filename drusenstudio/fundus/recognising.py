"""Decides whether a file holds one fundus photograph that can be measured, and finds its field."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from drusenstudio.errors import NotAFundusError, NotRedFreeError, OtherKindError
from drusenstudio.fundus import layout
from drusenstudio.fundus.field import Field, find_field, search_copy
from drusenstudio.fundus.limits import MOST_STRETCH, stretch_in_words, times_stretched
from drusenstudio.fundus.modality import SmallField, why_not_red_free
from drusenstudio.fundus.quality import fills_an_aperture
from drusenstudio.fundus.reading import read_header, read_photo

_ROUND = 1.04  # an aperture that is less oval than this has square pixels
_WIDEFIELD = "the picture is ultra-widefield, and such a view has no single scale"
_SEVERAL = (
    "the picture holds more than one field, such as both eyes or a stereo pair. "
    "Save each as a file of its own"
)


@dataclass(frozen=True, eq=False)
class Fundus:
    """A photograph as it was read. `details` are named as in `Details`.

    `note` says what else the file holds that was left out, or is "".
    """

    pixels: np.ndarray
    field: Field
    details: dict[str, Any]
    note: str

    def require_square_pixels(self, file: Path) -> None:
        """Raise NotAFundusError if the picture is too stretched for its shapes to be measured."""
        aspect = self.details.get("pixel_aspect") or self.details.get("dicom_pixel_aspect") or 1
        if times_stretched(aspect) > MOST_STRETCH:
            raise NotAFundusError(f"{file}: {stretch_in_words(aspect)}")


def recognise(file: Path, red_free: bool = False) -> Fundus:
    """Read a fundus photograph. Any other picture raises NotAFundusError, with the reason.

    `red_free` is the user's word that a grey picture is a red-free photograph.
    """
    header = read_header(file)
    if header.other_kind:
        raise OtherKindError(f"{file}: its DICOM tags say that it is {header.other_kind}")
    pixels = read_photo(file)
    try:
        field, view, aspect = _only_field(pixels)
    except ValueError as error:
        raise NotAFundusError(f"{file}: {error}") from None
    if view.is_grey and not (red_free or header.red_free) and (why := why_not_red_free(view)):
        raise NotRedFreeError(f"{file}: {why}")
    details = dict(header.details)
    if aspect:
        details["pixel_aspect"] = round(aspect, 3) if times_stretched(aspect) > _ROUND else 1.0
    parts = f"{header.frames} {'frames' if header.is_dicom else 'pages'}"
    note = f"{file}: only the first of its {parts} was read" if header.frames > 1 else ""
    return Fundus(pixels, field, details, note)


def _only_field(photo: np.ndarray) -> tuple[Field, SmallField, float | None]:
    """The picture's one field, its view and its aperture's stretch. Raises ValueError otherwise."""
    small = search_copy(photo)
    pieces = layout.framed_pieces(small)
    retinas = [one for one in pieces[:6] if len(pieces) == 1 or _shows_retina(small, one)]
    retinas = retinas or pieces[:1]
    piece = next(iter(retinas), None)
    aspect = None if piece is None else layout.stretch(piece, small.shape)
    if piece is not None and _holds_several(small, retinas, aspect is not None):
        raise ValueError(_SEVERAL)
    field = _field(photo, small, piece, aspect is not None)
    view = SmallField.of(photo, field)
    if view.inside.mean() < 0.1:
        raise ValueError("the picture is not a fundus photograph")
    is_retina, grey = view.is_retina, view.is_grey
    if _is_widefield(view, field, is_retina, aspect is not None):
        raise ValueError(_WIDEFIELD)
    if grey and (is_retina or fills_an_aperture(view.inside)) and view.has_bright_vessels:
        raise ValueError("the picture is grey with bright vessels, as an angiogram is")
    if not is_retina:
        if aspect and view.has_red_and_blue_swapped:
            raise ValueError("the picture is blue, as if its red and blue had been swapped")
        light = " in colour or red-free light" if grey else ""
        raise ValueError(f"the picture is not a fundus photograph{light}")
    return field, view, aspect


def _is_widefield(view: SmallField, field: Field, is_retina: bool, oval: bool) -> bool:
    lasers = view.has_laser_colours and not view.is_flat
    # A yellow lens gives the same colours, so they count only with no sign of an ordinary camera.
    if lasers and not (oval or field.is_crop or view.has_bright_disc):
        return True
    return (lasers or (is_retina and not field.is_crop)) and view.has_tiny_landmarks


def _shows_retina(small: np.ndarray, piece: np.ndarray) -> bool:
    with suppress(ValueError):
        view = SmallField.of(small, layout.field_of_piece(small, piece, small.shape))
        return view.is_retina and not view.is_flat
    return False


def _field(photo: np.ndarray, small: np.ndarray, piece: np.ndarray | None, oval: bool) -> Field:
    """The field that `find_field` gives, unless that takes in a frame or misses the photograph."""
    framed = piece is not None and layout.is_solid(piece) and layout.is_framed(small, piece)
    if piece is None or not (oval or framed):
        return find_field(photo, small)
    with suppress(ValueError):
        plain = find_field(photo, small)
        if layout.overlap(plain, piece, small.shape) > (0.95 if framed else 0.75):
            return plain
    return layout.field_of_piece(photo, piece, small.shape)


def _holds_several(small: np.ndarray, retinas: list[np.ndarray], oval: bool) -> bool:
    """Whether a second field is more than a thumbnail, or the largest piece is itself two."""
    first, *others = retinas
    whole = oval or layout.is_box(first)  # deep shadow can break one field into ragged pieces
    if whole and others and cv2.contourArea(others[0]) > 0.3 * cv2.contourArea(first):
        return True
    halves = [] if oval else layout.joined_halves(small, first)
    quarters = [one for half in halves for one in layout.joined_halves(small, half)]
    return any(_shows_retina(small, one) for one in halves + quarters)
