"""Reads a mask picture of any depth or palette as named classes of pixels."""

import io
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from drusenstudio.errors import InputError
from drusenstudio.fundus.limits import check_size
from drusenstudio.fundus.reading import File, explained, upright
from drusenstudio.labels import DRUSEN

BLANK = "0"
"""The name of black, of a clear pixel, and of a palette's background entry."""
NUMBERED = "numbered regions"
_OWN_NOTES = {"Levels", "Lesion"}  # a PNG that DrusenStudio wrote has one or both
_MOST_CLASSES = 16
_FEWEST_NUMBERED = 8  # fewer values, each in one piece, could as well be classes
_MOST_VALUES = 2**16
_PACKING = np.array([1 << 16, 1 << 8, 1], np.int32)  # a colour as one number
_OVERLAY = (
    "it has too many colours for a mask, and looks like a photograph or an overlay. "
    "Export the mask alone."
)


class Coding(Enum):
    """What a mask picture's values stand for."""

    CLASSES = auto()
    PIECES = auto()  # a few values that each lie in one piece: classes, or numbered regions
    NUMBERED = auto()
    PROBABILITY = auto()


@dataclass(frozen=True, eq=False)
class MaskPicture:
    """A mask picture whose pixels are sorted into named classes.

    `classes` is uint8 (rows, cols), and holds each pixel's place in `names`. A name is a number, a
    range, a colour such as "#fa3253", or a palette entry's number and colour. `lesion` is given
    only by a mask that DrusenStudio exported.
    """

    classes: np.ndarray
    names: list[str]
    coding: Coding = Coding.CLASSES
    lesion: str | None = None

    def shares(self) -> dict[str, float]:
        """The share of the picture that each class covers, for those that are in it."""
        counts = zip(self.names, Image.fromarray(self.classes).histogram(), strict=False)
        return {name: count / self.classes.size for name, count in counts if count}

    def corner(self) -> str | None:
        """The class that holds three corners or more, if one does."""
        corners = self.classes[[0, 0, -1, -1], [0, -1, 0, -1]].tolist()
        return next((self.names[one] for one in corners if corners.count(one) > 2), None)


def named_mask_png(mask: np.ndarray, lesion: str) -> bytes:
    """A bool mask as a PNG of 0 and 255 that names its lesion, so that it imports as that one."""
    stored, note = io.BytesIO(), PngInfo()
    note.add_text("Lesion", lesion)
    picture = Image.fromarray(mask.view(np.uint8) * np.uint8(255))
    picture.save(stored, "PNG", pnginfo=note, compress_level=1)
    return stored.getvalue()


def check_mask_size(file: File, found: tuple[int, ...], shape: tuple[int, int]) -> None:
    """Raise InputError unless a mask's size, `found`, is its photograph's `shape`."""
    if found != shape:
        raise InputError(
            f"{file}: the mask is {found[1]}x{found[0]} px, but its photograph is {shape[1]}x{shape[0]} px"
        )


def read_mask(file: File, shape: tuple[int, int]) -> np.ndarray:
    """A mask in one ink on a blank background, as bool."""
    picture = read_mask_picture(file)
    check_mask_size(file, picture.classes.shape, shape)
    inks = [name for name in picture.shares() if name != BLANK]
    if picture.lesion:
        inks = [name for name in inks if name == "255"]
    if len(inks) > 1 or (inks and BLANK not in picture.names):
        raise InputError(f"{file}: the mask must have one ink, and its background must be black")
    return np.isin(picture.classes, [picture.names.index(name) for name in inks])


def read_mask_picture(file: File, cut: int | None = None) -> MaskPicture:
    """Sort a picture's pixels into classes. A probability map is split at `cut`, or at a half."""
    with explained(file):
        with Image.open(file, formats=("PNG", "TIFF", "BMP", "PPM", "JPEG")) as image:
            check_size(image.height, image.width)
            if image.format in ("JPEG", "MPO") or "jpeg" in str(image.info.get("compression")):
                raise ValueError("JPEG blurs a mask's edges; save it as PNG")
            if (pages := getattr(image, "n_frames", 1)) > 1:
                raise ValueError(f"the mask has {pages} pages. Save each as a file of its own.")
            if image.mode in ("F", "I"):
                return _classes(_whole_numbers(np.asarray(ImageOps.exif_transpose(image))), cut)
        with upright(file) as (image, deep):
            if image.mode == "L" and _OWN_NOTES & image.info.keys():
                exported = _classes(np.asarray(image), cut)
                if set(exported.names) <= {BLANK, "128", "255"}:
                    lesion = str(image.info.get("Lesion", DRUSEN))
                    return MaskPicture(exported.classes, exported.names, lesion=lesion)
            if image.mode == "P" and (by_entry := _palette_classes(image)):
                return by_entry
            values = _visible_values(image) if deep is None else deep
            return _classes(values, cut) if values.ndim == 2 else _colour_classes(values, cut)


def _whole_numbers(values: np.ndarray) -> np.ndarray:
    """Turn 32-bit values into uint8 or uint16. Fractions from 0 to 1 become 0 to 255."""
    if not 0 <= values.min() <= values.max() < _MOST_VALUES:
        raise ValueError(f"a mask's values must lie between 0 and {_MOST_VALUES - 1}")
    if values.max() <= 1 and (values % 1).any():
        values = values * 255
    return np.asarray(np.rint(values), np.uint8 if values.max() <= 255 else np.uint16)


def _visible_values(image: Image.Image) -> np.ndarray:
    """Grey or RGB values, in which whatever is clear is black."""
    if not image.has_transparency_data:
        return np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))
    rgba = np.asarray(image.convert("RGBA"))
    alpha = rgba[..., 3]
    visible = alpha > alpha.max() // 2
    values: np.ndarray = rgba[..., :3] * visible[..., None]
    if not values.any() and visible.mean() < 0.5:  # black ink on a clear layer
        return alpha
    # Ink whose strength varies may be a probability map, so its strength is what counts.
    many_strengths = len(np.unique(alpha)) > _MOST_CLASSES
    return alpha if many_strengths and (values[visible] == values[visible][0]).all() else values


def _palette_classes(image: Image.Image) -> MaskPicture | None:
    """Classes by entry, or None where only the colours count, as when a program shrank the file."""
    entries, counts = np.asarray(image), np.array(image.histogram())
    palette = np.resize(np.array([*(image.getpalette() or []), *[0] * 768], int), (256, 3))
    used = np.flatnonzero(counts)
    colours = palette[used]
    on_entry_0 = counts.argmax() == 0
    if len(np.unique(colours, axis=0)) == len(used):
        grey, inverted = not np.ptp(colours, axis=1).any(), on_entry_0 and palette[0].min() == 255
        black_entries = used[~colours.any(axis=1)]
        black_elsewhere = (black_entries != 0).any()
        if image.has_transparency_data or ((grey or black_elsewhere) and not inverted):
            return None
    found = _classes(entries, None)
    if found.coding == Coding.PROBABILITY and np.ptp(colours, axis=1).any():
        raise ValueError(_OVERLAY)
    blank = on_entry_0 or not palette[0].any()
    names = [
        f"{name} (#{bytes(palette[int(name)].tolist()).hex()})"
        if name.isdigit() and not (name == BLANK and blank)
        else name
        for name in found.names
    ]
    return MaskPicture(found.classes, names, found.coding)


def colour_name(red: int, green: int, blue: int) -> str:
    """A colour as a class is named: a grey by its level, and any other as "#rrggbb"."""
    return str(red) if red == green == blue else f"#{red:02x}{green:02x}{blue:02x}"


def _colour_classes(rgb: np.ndarray, cut: int | None) -> MaskPicture:
    """Sort RGB pixels into a class for each colour. A photograph or an overlay is refused."""
    red, green, blue = cv2.split(rgb)
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return _classes(red, cut)
    if rgb.dtype != np.uint8:
        raise ValueError("a 16-bit mask in colour cannot be read. Save it with 8 bits.")
    counted = Image.fromarray(rgb).getcolors(4096)
    if counted is None:
        raise ValueError(_OVERLAY)
    colours = np.unique(np.array([(0, 0, 0), *(colour for _, colour in counted)]), axis=0)
    brightest = colours[colours.sum(axis=1).argmax()]
    strength = cv2.max(cv2.max(red, green), blue)
    shades = np.outer(colours.max(axis=1), brightest / brightest.max())
    if np.abs(colours - shades).max() <= 2 and _is_smoothed(strength, len(colours)):
        inked = strength > strength.max() // 2
        return MaskPicture(inked.view(np.uint8), [BLANK, colour_name(*brightest)])
    packed = rgb @ _PACKING
    places = np.searchsorted(colours @ _PACKING, packed).astype(np.uint16)
    pieces = _lie_in_one_piece(places)
    if pieces and len(colours) > _FEWEST_NUMBERED:
        return _numbered(places)
    if len(colours) > 2 * _MOST_CLASSES:
        raise ValueError(_OVERLAY)
    names = [colour_name(*colour) for colour in colours]
    return MaskPicture(places.astype(np.uint8), names, Coding.PIECES if pieces else Coding.CLASSES)


def _numbered(values: np.ndarray) -> MaskPicture:
    return MaskPicture((values > 0).view(np.uint8), [BLANK, NUMBERED], Coding.NUMBERED)


def _classes(values: np.ndarray, cut: int | None) -> MaskPicture:
    """Sort a plane of uint8 or uint16 values into classes."""
    values = np.ascontiguousarray(values, np.uint8 if values.itemsize == 1 else np.uint16)
    span = 256**values.itemsize
    levels = np.flatnonzero(cv2.calcHist([values], [0], None, [span], [0, span]))
    if cut is None and _is_smoothed(values, len(levels)):
        return MaskPicture((values > levels[-1] // 2).view(np.uint8), [BLANK, str(levels[-1])])
    black_and_white = set(levels) <= {0, span - 1}  # the usual kind, which needs no closer look
    pieces = not black_and_white and _lie_in_one_piece(values)
    if pieces and len(levels) > _FEWEST_NUMBERED:
        return _numbered(values)
    if len(levels) > _MOST_CLASSES:
        white = span - 1
        cut = cut or (white + 1) // 2
        names = [f"0-{cut - 1}", f"{cut}-{white}"]
        return MaskPicture((values >= cut).view(np.uint8), names, Coding.PROBABILITY)
    places = np.zeros(span, np.uint8)
    places[levels] = range(len(levels))
    coding = Coding.PIECES if pieces else Coding.CLASSES
    return MaskPicture(places[values], [str(level) for level in levels], coding)


def _is_smoothed(values: np.ndarray, levels: int) -> bool:
    """Whether it is one ink on black, whose other levels lie only along its edges."""
    if levels < 5 or (peak := values.max()) < 128:
        return False
    if np.bincount(values[values > peak // 2]).argmax() != peak:  # an ink has a flat top
        return False
    inked = (values > peak // 2).view(np.uint8)
    edges = cv2.morphologyEx(inked, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    between = (values > 0) & (values < peak)
    # Numbered specks lie along their own edges too, but no fainter pixel touches them.
    beside_fainter = cv2.dilate(values, np.ones((3, 3), np.uint8))[between] > values[between]
    return bool(edges[between].mean() > 0.9 and beside_fainter.mean() > 0.8)


def _lie_in_one_piece(values: np.ndarray) -> bool:
    """Whether nearly every value but 0 is one connected region, and together they leave room."""
    from skimage.measure import label

    if not 0 < np.count_nonzero(values) < values.size / 2:
        return False
    col, row, cols, rows = cv2.boundingRect((values > 0).view(np.uint8))
    box = values[row : row + rows, col : col + cols]
    _, regions = label(box, return_num=True)  # type: ignore[no-untyped-call]
    inked = box[box > 0]
    numbers = len(np.unique(inked))
    return bool(regions <= 1.2 * numbers and len(inked) >= 2 * numbers)
