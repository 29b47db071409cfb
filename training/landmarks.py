"""Trains `resources/landmarks.onnx` on IDRiD's disc and fovea centres.

    python -m training.landmarks DATA

Every fourth photograph is left out, so that the result can be scored on it.
"""

import argparse
import csv
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.landmarks import DISC_RADIUS
from drusenstudio.fundus.landmarks import LOCATOR_SIZE_PX as SIZE
from drusenstudio.fundus.network import network_input
from drusenstudio.fundus.reading import read_photo
from training import cameras, planting, unet

FOVEA_RADIUS = 0.16

Eye = tuple[list[np.ndarray], np.ndarray, np.ndarray]


def _continued(photo: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Carry the retina's colour outwards, so that a disc can be shown in the middle of a field."""
    known = cv2.resize(
        np.dstack([photo, np.ones_like(inside)]) * inside[..., None].astype(np.float32),
        None,
        fx=1 / 8,
        fy=1 / 8,
        interpolation=cv2.INTER_AREA,
    )
    spread = sum(cv2.GaussianBlur(known, (0, 0), sigma) / sigma**4 for sigma in (2, 6, 20))
    outside = cv2.resize(spread[..., :3] / spread[..., 3:], inside.shape[::-1])
    return np.where(inside[..., None], photo, outside).astype(np.uint8)


def load(data: Path) -> list[Eye]:
    """Each eye's RGBA pyramid, with the field as alpha, and its disc and fovea as (row, col)."""
    with (data / "landmarks/labels.csv").open(newline="") as table:
        rows = [row for index, row in enumerate(csv.DictReader(table)) if index % 4]
    eyes = []
    for row in rows:
        photo = read_photo(data / "landmarks" / row["photo"])
        field = find_field(photo)
        inside = field.to_photo(field.working_mask() * np.uint8(255))
        pyramid = [np.dstack([_continued(photo, inside > 250), inside])]
        for _ in range(2):
            pyramid.append(cv2.pyrDown(pyramid[-1]))
        disc, fovea = (
            np.array([float(row[f"{name}_row"]), float(row[f"{name}_col"])])
            for name in ("disc", "fovea")
        )
        eyes.append((pyramid, disc, fovea))
    return eyes


def draw(eyes: list[Eye], rng: np.random.Generator) -> unet.Example:
    pyramid, disc, fovea = eyes[rng.integers(len(eyes))]
    distance = float(np.linalg.norm(disc - fovea))
    disc_crop = rng.random() < 0.13
    if disc_crop:
        width = distance * rng.uniform(0.5, 1.4)
        centre = disc + rng.normal(0, 0.06 * width, 2)
    else:
        width = distance * planting.log_uniform(rng, 1.5, 3.6)
        along = rng.choice([0, 0, 0, 0.4, 0.7, 1, 1]) + rng.normal(0, 0.12)
        centre = fovea + along * (disc - fovea) + rng.normal(0, 0.1 * distance, 2)
    zoom = SIZE / width
    view = cameras.view(rng, centre, zoom, SIZE, 20)
    view = np.diag([1, -1]) @ view + [[0, 0, 0], [0, 0, SIZE - 1]] if rng.random() < 0.3 else view
    tier = int(np.clip(np.log2(1 / zoom), 0, 2))
    rgba = cv2.warpAffine(
        pyramid[tier], view * [2**tier, 2**tier, 1], (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE
    )
    rows, cols = np.ogrid[:SIZE, :SIZE]
    inside = (rgba[..., 3] > 200) | (rng.random() < 0.85)
    if not disc_crop:
        inside &= np.hypot(rows - SIZE / 2, cols - SIZE / 2) < SIZE / 2
        inside &= np.abs(rows - SIZE / 2) < SIZE * rng.uniform(0.36, 0.75)
    to_disc, to_fovea = (
        np.hypot(cols - x, rows - y).astype(np.float32) / (zoom * distance)
        for x, y in (view @ [col, row, 1] for row, col in (disc, fovea))
    )
    picture = rgba[..., :3].astype(np.float32)
    _age(rng, picture, to_disc, to_fovea)
    taken = cameras.photograph(rng, picture, inside, 0.9)
    targets = np.stack([to_disc < DISC_RADIUS, to_fovea < FOVEA_RADIUS]) & inside
    return network_input(level(taken, inside), inside), targets.astype(np.float32)


def _age(
    rng: np.random.Generator, picture: np.ndarray, to_disc: np.ndarray, to_fovea: np.ndarray
) -> None:
    """Hide the easy cues: IDRiD's discs are all bright, and its foveae dark."""
    wobble = np.exp(0.15 * planting.smooth_noise(rng, to_disc.shape, 12))

    def within(distance: np.ndarray, radius: float) -> np.ndarray:
        return np.clip((1 - distance * wobble / radius) * 5, 0, 1)

    def tint() -> tuple[float, float, float]:
        return rng.uniform(0.4, 1.3), 1, rng.uniform(0, 0.9)

    if rng.random() < 0.5:  # less pigment at the fovea
        amount = np.exp(-((to_fovea / rng.uniform(0.15, 0.35)) ** 2)) * rng.uniform(0.1, 0.45)
        planting.brighten(picture, amount, tint())
    if rng.random() < 0.6:  # drusen around it
        spots = planting.smooth_noise(rng, to_disc.shape, rng.uniform(1.5, 6)) + rng.uniform(
            -1, 0.5
        )
        amount = np.clip(spots, -0.2, 1) * np.exp(
            -((to_fovea * wobble / rng.uniform(0.2, 0.8)) ** 2)
        )
        planting.brighten(picture, amount * rng.uniform(0.1, 0.7), tint())
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):  # atrophy or a scar, often the size of a disc
        moved = np.roll(to_fovea, rng.normal(0, 14, 2).astype(int), (0, 1))
        grain = 1 + planting.smooth_noise(rng, to_disc.shape, rng.uniform(2, 9)) * rng.uniform(
            0, 0.5
        )
        patch = within(moved, rng.uniform(0.05, 0.3)) * grain
        planting.brighten(picture, patch * rng.uniform(-0.2, 0.6), tint())
    if rng.random() < 0.5:  # mottling and choroid everywhere
        grain = planting.smooth_noise(rng, to_disc.shape, rng.uniform(1.5, 6)) * rng.uniform(
            0, 0.07
        )
        planting.brighten(picture, grain, tint())
    if rng.random() < 0.35:  # atrophy around the disc
        ring = within(np.roll(to_disc, rng.integers(-6, 7)), DISC_RADIUS * rng.uniform(1.2, 2.2))
        ring *= np.clip((to_disc / DISC_RADIUS - 0.95) * 8, 0, 1)
        planting.brighten(picture, ring * rng.uniform(-0.2, 0.6), (0.6, 1, 1))
    if rng.random() < 0.6:  # a dull or a glaring disc
        amount = within(to_disc, DISC_RADIUS * 1.15) * rng.uniform(-0.35, 0.6)
        planting.brighten(picture, amount, (rng.uniform(0.3, 1), 1, rng.uniform(0.8, 1.6)))
    if rng.random() < 0.3:  # flare in a wide ring or a crescent
        rows, cols = np.ogrid[:SIZE, :SIZE]
        row, col = SIZE / 2 + rng.normal(0, 20, 2)
        beyond = np.hypot(rows - row, cols - col) / SIZE - rng.uniform(0.25, 0.5)
        flare = np.clip(beyond / rng.uniform(0.04, 0.25), 0, 1) * rng.uniform(-0.6, 1.5)
        planting.brighten(
            picture, flare.astype(np.float32), (rng.uniform(0.3, 0.9), 1, rng.uniform(0.7, 1.4))
        )
    if rng.random() < 0.35:  # a small pupil's shadow, or glare
        blotch = np.maximum(
            planting.smooth_noise(rng, to_disc.shape, rng.uniform(40, 100)) - 0.5, 0
        )
        picture *= np.exp(blotch * rng.uniform(-1.2, 0.6))[..., None]


def loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    targets = functional.avg_pool2d(targets, 2)
    found = logits.sigmoid()
    overlap = (2 * (found * targets).sum((2, 3)) + 5) / ((found + targets).sum((2, 3)) + 5)
    return 5 * functional.binary_cross_entropy_with_logits(logits, targets) + 1 - overlap.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=7000)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    model = unet.UNet(4, 2, (16, 24, 32, 48, 64, 96))
    torch.nn.init.constant_(model.head.get_parameter("bias"), -3)
    unet.fit(model, partial(draw, load(arguments.data)), loss, arguments.steps)
    unet.export(model, 4, RESOURCES / "landmarks.onnx")


if __name__ == "__main__":
    main()
