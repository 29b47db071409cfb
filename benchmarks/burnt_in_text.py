"""Misses and false alarms of the search for burnt-in text, with made-up captions on real photographs.

Neither the photographs nor the fonts were trained on. The thresholds were chosen on the first
half of the subjects, and the second half is reported.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.report import parser, print_table
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.reading import read_photo
from drusenstudio.fundus.text import Text, find_text, mask_of
from training.lettering import Rng, as_jpeg, fonts, ink_colour, lettering, print_on

_SETS = "odir/images", "lookalikes/images", "drusen/macular", "drusen/jsiec"
_PLACES = "Over the retina", "Across the rim", "On a crop", "On a coloured bar", "Upright"
_MOST_INK_LEFT = 0.02
"""A caption counts as missed if more than this share of it leaves, which is less than a letter."""


def photographs(data: Path, half: int) -> list[Path]:
    """The photographs of one half of the subjects."""
    files = [file for folder in _SETS for file in sorted((data / folder).glob("*.jpg"))]

    def subject(file: Path) -> str:
        numbered = file.parts[-3] == "odir" or file.parent.name == "macular"
        return file.stem.split("_")[0] if numbered else file.stem

    return [file for file in files if zlib.crc32(subject(file).encode()) % 2 == half]


def captioned(rng: Rng, photo: np.ndarray, place: str) -> tuple[np.ndarray, np.ndarray]:
    """A JPEG copy with a caption of 9 px to 5% of its height, and the bool mask of the ink."""
    field, faces = find_field(photo), fonts(unseen=True)
    size = np.exp(rng.uniform(np.log(9), np.log(0.05 * len(photo))))
    ink = lettering(rng, faces[rng.integers(len(faces))], size)
    ink = np.rot90(ink) if place == "Upright" else ink
    centre = np.array([(side.start + side.stop) / 2 for side in field.box])
    reach = 0.3 * min(field.box_shape)
    if place == "On a crop":
        photo = photo[tuple(slice(int(one - reach), int(one + reach)) for one in centre)]
        centre = np.array([reach, reach])
    middle = centre + rng.uniform(-reach, reach, 2)
    if place == "Across the rim":
        middle = field.outline[rng.integers(len(field.outline))]
    picture = photo.copy()
    ink = ink[: picture.shape[0], : picture.shape[1]]
    if place == "On a coloured bar":
        picture[-2 * len(ink) :] = rng.integers(0, 256, 3)
        middle[0] = len(picture) - len(ink)
    corner = np.clip(middle - np.divide(ink.shape, 2), 0, np.subtract(picture.shape[:2], ink.shape))
    box = tuple(slice(int(at), int(at) + side) for at, side in zip(corner, ink.shape, strict=True))
    print_on(picture[box], ink, ink_colour(rng, picture[box]))
    inked = np.zeros(picture.shape[:2], bool)
    inked[box] = ink > 0.3
    return as_jpeg(picture, rng.integers(75, 96)), inked


def cases(data: Path, half: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each photograph as it is and with a caption, both blanked outside the field, with the ink left."""
    rng = np.random.default_rng(half)
    for number, file in enumerate(photographs(data, half)):
        photo, place = read_photo(file), _PLACES[number % len(_PLACES)]
        yield "", find_field(photo).blanked(photo), np.zeros(0, bool)
        picture, ink = captioned(rng, photo, place)
        field = find_field(picture)
        ink = field.blanked(ink.view(np.uint8)).view(bool)
        yield place if ink.any() else "Wholly outside the field", field.blanked(picture), ink


def by_contrast(picture: np.ndarray) -> Text:
    """The baseline: rows of thin strokes that stand out strongly in any colour."""
    side = max(picture.shape) // 100 | 1
    strokes = cv2.absdiff(picture, cv2.medianBlur(picture, 2 * side + 1)).max(axis=2) > 60
    lines = cv2.dilate(strokes.view(np.uint8), np.ones((side, 2 * side)))
    boxes = (
        np.s_[y : y + h, x : x + w]
        for x, y, w, h, _ in cv2.connectedComponentsWithStats(lines)[2][1:]
    )
    return Text(tuple(box for box in boxes if strokes[box].sum() > side**2))


def outcome(text: Text, ink: np.ndarray) -> str:
    if text.doubtful:
        return "held back"
    if not ink.size:
        return "blanked" if text.sure else "untouched"
    left = np.count_nonzero(ink & ~mask_of(text.sure, ink.shape))
    return "missed" if left > _MOST_INK_LEFT * np.count_nonzero(ink) else "blanked"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--half", type=int, choices=(1, 2), default=2)
    chosen = arguments.parse_args()
    finders: dict[str, Callable[[np.ndarray], Text]] = {
        "Network": find_text,
        "Contrast": by_contrast,
    }
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for place, picture, ink in cases(chosen.data, chosen.half - 1):
        for name, find in finders.items():
            counts[name, place][outcome(find(picture), ink)] += 1
    for title, places, ends in (
        (
            "Photographs with a caption",
            [*_PLACES, "Wholly outside the field"],
            ["blanked", "held back", "missed"],
        ),
        ("Photographs as they are", [""], ["untouched", "held back", "blanked"]),
    ):
        rows = (
            [name, place or "None", *(counts[name, place][end] for end in ends)]
            for name in finders
            for place in places
        )
        print_table(title, ["Finder", "Caption", *map(str.capitalize, ends)], rows)


if __name__ == "__main__":
    main()
