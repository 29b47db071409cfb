"""Trains the network that finds burnt-in text, on made-up captions over real photographs.

python -m training.text DATA
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.field import find_field, resize
from drusenstudio.fundus.reading import read_photo
from drusenstudio.fundus.text import text_input
from training import unet
from training.lettering import Rng, as_jpeg, fonts, ink_colour, lettering, print_on

_SIDE_PX, _STRIDE_PX = 128, 8
_SETS = {
    "plain": 3,
    "lesions/images": 1,
    "glaucoma/hygd/images": 8,
    "glaucoma/grape/images": 3,
    "glaucoma/drishti/images": 6,
    "glaucoma/hrf/images": 2,
    "glaucoma/acrima/images": 30,
}
"""The folders of photographs, of which every n-th is used."""


def _network() -> nn.Sequential:
    layers: list[nn.Module] = []
    inputs = 3
    for outputs, stride, gap in (
        (16, 2, 1),
        (32, 2, 1),
        (48, 2, 1),
        (48, 1, 1),
        (48, 1, 2),
        (48, 1, 2),
    ):
        layers += [nn.Conv2d(inputs, outputs, 3, stride, gap, gap, bias=False)]
        layers += [nn.BatchNorm2d(outputs), nn.ReLU()]
        inputs = outputs
    return nn.Sequential(*layers, nn.Conv2d(inputs, 1, 1))


def _grounds(data: Path) -> list[np.ndarray]:
    """Each photograph as an export would blank it, at its own size and at smaller ones."""
    grounds = []
    for folder, step in _SETS.items():
        for file in sorted((data / folder).glob("*.jpg"))[::step]:
            photo = read_photo(file)
            picture = find_field(photo).blanked(photo)
            while min(picture.shape[:2]) >= _SIDE_PX:
                grounds.append(picture)
                picture = resize(picture, (picture.shape[0] // 2, picture.shape[1] // 2))
    return grounds


def _spotted(rng: Rng, picture: np.ndarray) -> np.ndarray:
    """Add spots, which must not be taken for letters: drusen, pigment or laser scars."""
    spots, size = np.zeros(picture.shape[:2], np.float32), np.exp(rng.uniform(0, 2))
    centre, spread = rng.uniform(0, _SIDE_PX, 2), rng.uniform(8, 60, 2)
    for place in rng.normal(centre, spread, (rng.integers(3, 70), 2)).astype(int).tolist():
        radii = np.rint(size * rng.uniform(0.4, 1.3, 2)).astype(int).tolist()
        cv2.ellipse(spots, place, radii, rng.uniform(0, 180), 0, 360, rng.uniform(0.3, 1), -1)
    spots = cv2.GaussianBlur(spots, (0, 0), rng.uniform(0.6, 1.5))
    tint = np.array([0.8, 1, rng.uniform(0.2, 1)], np.float32) * rng.uniform(-50, 100)
    return picture + spots[..., None] * tint.astype(np.float32) * (picture[..., :1] > 20)


def _ground(rng: Rng, grounds: list[np.ndarray]) -> np.ndarray:
    whole = grounds[rng.integers(len(grounds))]
    side = min(int(_SIDE_PX * rng.uniform(0.6, 1.5)), *whole.shape[:2])
    top, left = (rng.integers(length - side + 1) for length in whole.shape[:2])
    crop = resize(whole[top : top + side, left : left + side], (_SIDE_PX, _SIDE_PX))
    picture = np.rot90(crop, rng.integers(4)).astype(np.float32, order="C")
    if rng.random() < 0.3:  # as from a camera that sharpens
        picture += rng.uniform(0, 2) * (picture - cv2.GaussianBlur(picture, (0, 0), 2))
    if rng.random() < 0.3:
        picture = _spotted(rng, picture)
    picture *= (rng.uniform(0.6, 1.4) * rng.uniform(0.8, 1.25, 3)).astype(np.float32)
    if rng.random() < 0.1:  # red-free
        picture[:] = picture[..., 1:2] * rng.uniform(1, 1.8)
    if rng.random() < 0.15:  # a caption bar
        top = rng.integers(_SIDE_PX)
        picture[max(0, top - rng.integers(12, 120)) : top] = rng.integers(0, 256, 3)
    return picture.clip(0, 255)


def _example(
    grounds: list[np.ndarray], inks: list[np.ndarray], rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    picture, target = _ground(rng, grounds), np.zeros((_SIDE_PX, _SIDE_PX), np.float32)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        ink = inks[rng.integers(len(inks))]
        top, left = (
            rng.integers(-ink.shape[0] // 4, _SIDE_PX - ink.shape[0] * 3 // 4),
            rng.integers(40 - ink.shape[1], _SIDE_PX - 24),
        )
        ink = ink[max(0, -top) : _SIDE_PX - top, max(0, -left) : _SIDE_PX - left]
        top, left = max(0, top), max(0, left)
        box = np.s_[top : top + ink.shape[0], left : left + ink.shape[1]]
        if not ink.size:
            continue
        colour = ink_colour(rng, picture[box])
        if rng.random() < 0.12:  # an outline
            print_on(picture[box], cv2.dilate(ink, np.ones((3, 3))), 255 - colour)
        print_on(picture[box], ink * min(1, rng.uniform(0.4, 2)), colour)
        target[box] = 1
    if rng.random() < 0.15:
        turn = rng.choice([1, 3])
        picture, target = np.rot90(picture, turn).copy(), np.rot90(target, turn).copy()
    if rng.random() < 0.25:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 0.9))
    stored = picture.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        stored = as_jpeg(stored, rng.integers(50, 96))
    return text_input(stored), resize(target, (_SIDE_PX // _STRIDE_PX,) * 2)[None]


def _loss(odds: Tensor, target: Tensor) -> Tensor:
    return nn.functional.binary_cross_entropy_with_logits(odds, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real photographs")
    parser.add_argument("--steps", type=int, default=7000)
    arguments, rng = parser.parse_args(), np.random.default_rng(1)
    torch.manual_seed(0)
    faces = fonts()
    sizes = np.exp(rng.uniform(np.log(8), np.log(56), 4000))
    inks = [lettering(rng, faces[rng.integers(len(faces))], size) for size in sizes]
    network = _network()
    draw = partial(_example, _grounds(arguments.data), inks)
    unet.fit(network, draw, _loss, arguments.steps, batch=16, rate=6e-3)
    network.append(nn.Upsample(scale_factor=_STRIDE_PX // 2, mode="bilinear"))
    unet.export(network, 3, RESOURCES / "text.onnx")


if __name__ == "__main__":
    main()
