"""Makes up captions such as cameras burn into photographs, and prints them on pictures."""

import string
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

Rng = np.random.Generator

_TRAINING = ("DejaVuS", "NimbusRoman", "NimbusMono", "NimbusSans-", "URWBookman", "C059", "Droid")
_UNSEEN = ("NimbusSansNarrow", "P052", "NotoSansMono", "URWGothic")
_COLOURS = [(255, 255, 255)] * 4 + [(0, 0, 0), (255, 255, 0), (0, 255, 0), (0, 255, 255)]


def fonts(unseen: bool = False) -> list[Path]:
    """The fonts to train on, or those that are kept for measuring.

    They are Debian's fonts-dejavu, fonts-urw-base35, fonts-noto-mono and fonts-droid-fallback.
    """
    files = sorted(Path("/usr/share/fonts").rglob("*.[ot]tf"))
    return [file for file in files if file.name.startswith(_UNSEEN if unseen else _TRAINING)]


def caption(rng: Rng) -> str:
    """One to three made-up names, numbers and dates."""

    def run_of(letters: str, fewest: int, most: int) -> str:
        return "".join(rng.choice(list(letters), rng.integers(fewest, most + 1)))

    def word() -> str:
        name = run_of(string.ascii_lowercase + "aeioueéü", 3, 9)
        date = str(rng.choice(list("-/."))).join(run_of(string.digits, n, n) for n in (2, 2, 4))
        number = run_of(string.digits, 4, 8)
        return str(rng.choice([name.title(), name.upper(), f"{name.title()},", date, number]))

    return " ".join(word() for _ in range(rng.integers(1, 4)))


def lettering(rng: Rng, font: Path, size_px: float) -> np.ndarray:
    """The ink of a made-up caption, from 0 to 1, with a clear border of two pixels."""
    words = caption(rng)
    if font.name.startswith("Droid"):  # it has Chinese letters, and no Latin ones
        words = "".join(map(chr, rng.integers(0x4E00, 0x9FA0, rng.integers(2, 7))))
    face = ImageFont.truetype(font, round(size_px))
    left, top, right, bottom = map(int, face.getbbox(words))
    page = Image.new("L", (right - left + 4, bottom - top + 4))
    pen = ImageDraw.Draw(page)
    pen.fontmode = "1" if rng.random() < 0.2 else "L"
    pen.text((2 - left, 2 - top), words, 255, face)
    return np.asarray(page, np.float32) / 255


def ink_colour(rng: Rng, under: np.ndarray) -> np.ndarray:
    """A colour that can be read on the pixels `under` it. Most are those that cameras use."""
    ground = under.reshape(-1, 3).mean(axis=0) if under.size else np.zeros(3)
    while True:
        usual = _COLOURS[rng.integers(len(_COLOURS))]
        colour = np.array(usual if rng.random() < 0.7 else rng.integers(0, 256, 3), np.float32)
        if abs((colour - ground) @ (0.3, 0.59, 0.11)) > 25 or np.abs(colour - ground).max() > 120:
            return colour


def print_on(part: np.ndarray, ink: np.ndarray, colour: np.ndarray) -> None:
    """Print ink on a part of a picture that has its size, in place."""
    part[:] = part + ink[..., None] * (colour - part)


def as_jpeg(picture: np.ndarray, quality: int) -> np.ndarray:
    """The RGB picture after it has been saved as a JPEG and read again."""
    _, stored = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(quality)])
    return np.ascontiguousarray(cv2.imdecode(stored, cv2.IMREAD_COLOR)[..., ::-1])
