"""Trains the optic disc networks.

    python -m training.discs DATA outlines
    python -m training.discs DATA cupping --without SOURCE

`outlines` learns disc and cup from Drishti's training split. `cupping` learns glaucoma from the
labels of two of the three sources. It needs no outline, so the third has no part in it.
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.disc import CROP_PX, CROP_RADII, Ellipse, crop, standardise
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.landmarks import find_landmarks
from drusenstudio.fundus.reading import read_photo
from drusenstudio.glaucoma.features import SOURCES
from drusenstudio.tables import read_table
from training import cameras, planting, resnet, unet
from training.planting import Rng

HELD_RADII, HELD_PX = 3.0, 320  # the surroundings kept in memory for each disc
_ACROSS = np.linspace(-1, 1, CROP_PX, dtype=np.float32)
_PLANE = _ACROSS[None] + 1j * _ACROSS[:, None]


def _warp(rng: Rng, reach: float, jitter: float, cupping: float) -> np.ndarray:
    """Where each pixel of a random crop comes from.

    `cupping` below 1 draws the inside of the disc towards its centre, which shrinks the cup.
    """
    points = (_PLANE * reach + complex(*rng.normal(0, jitter, 2))) * np.exp(1j * rng.normal(0, 0.2))
    across = points.real * rng.choice([-1, 1]) * rng.uniform(0.94, 1.06)
    points = across + 1j * points.imag * rng.choice([-1, 1])
    inner = np.minimum(np.abs(points).astype(np.float32), 1)
    points = points / (1 + (cupping - 1) * (1 - inner**2))
    where = np.dstack([points.real, points.imag]) * (HELD_PX / 2 / HELD_RADII) + (HELD_PX - 1) / 2
    return where.astype(np.float32)


def _rephotograph(rng: Rng, picture: np.ndarray, gamma: float) -> np.ndarray:
    inside = picture.max(axis=2) > 8
    inside[CROP_PX // 2, CROP_PX // 2] = True
    if rng.random() < 0.15:  # the edge of the field or of the file
        inside &= (_PLANE * np.exp(1j * rng.uniform(0, 7))).real < rng.uniform(0.7, 1.1)
    picture = 255 * (np.maximum(picture, 0) / np.float32(255)) ** np.float32(
        np.exp(rng.normal(0, gamma))
    )
    return standardise(cameras.photograph(rng, picture, inside, 1.3) * inside[..., None])


def load_outlined(data: Path) -> list[np.ndarray]:
    """RGBA around each training disc, with 255 for the cup and 128 for the rim as alpha."""
    folder, held = data / "glaucoma/drishti", []
    for record in read_table(folder / "cohort.csv", "photo", "split"):
        if record["split"] == "train":
            mask = np.asarray(Image.open(folder / "masks" / f"{Path(record['photo']).stem}.png"))
            disc = Ellipse.fit(mask > 0)
            rgba = np.dstack([read_photo(folder / record["photo"]), np.uint8([0, 128, 255])[mask]])
            held.append(crop(rgba, disc.row, disc.col, HELD_RADII * disc.radius_px, HELD_PX))
    return held


def draw_outlined(held: list[np.ndarray], rng: Rng) -> unet.Example:
    reach = rng.uniform(1.35, 1.9) if rng.random() < 0.65 else rng.uniform(1.15, 3)
    where = _warp(rng, reach, 0.1 * reach, rng.choice([1, rng.uniform(0.4, 1.15)]))
    rgba = cv2.remap(held[rng.integers(len(held))], where, None, cv2.INTER_LINEAR).astype(
        np.float32
    )
    picture, disc, cup = rgba[..., :3].copy(), rgba[..., 3] > 64, rgba[..., 3] > 192
    radius_px, shape = CROP_PX / 2 / reach, disc.shape

    def softened(mask: np.ndarray, blur_px: float) -> np.ndarray:
        return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), blur_px)

    if rng.random() < 0.5:  # a crescent or ring of atrophy, which Drishti's eyes seldom have
        outside = cv2.distanceTransform((~disc).view(np.uint8), cv2.DIST_L2, 3) / radius_px
        side = np.cos(np.angle(_PLANE) - rng.uniform(0, 7)) * rng.uniform(0, 0.3)
        width = rng.uniform(0.05, 0.35) + side + 0.06 * planting.smooth_noise(rng, shape, 14)
        grain = 1 + planting.smooth_noise(rng, shape, rng.uniform(3, 9)) * rng.uniform(0.1, 0.6)
        amount = softened((outside < width) & ~disc, 1) * grain * rng.uniform(-0.15, 0.45)
        planting.brighten(picture, amount, (rng.uniform(0.3, 0.9), 1, rng.uniform(0.6, 1.4)))
    for region, blur_px, low, high in ((disc, 1.5, -0.22, 0.5), (cup, 3, -0.1, 0.2)):
        if rng.random() < 0.5:
            tint = rng.uniform(0.3, 1.1), 1, rng.uniform(0.6, 1.5)
            planting.brighten(picture, softened(region, blur_px) * rng.uniform(low, high), tint)
    return _rephotograph(rng, picture, 0.25), np.stack([disc, cup]).astype(np.float32)


def outline_loss(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    logits = functional.interpolate(logits.contiguous(), scale_factor=4.0, mode="bilinear")
    found = logits.sigmoid()
    dice = (2 * (found * masks).sum((2, 3)) + 1) / ((found + masks).sum((2, 3)) + 1)
    return functional.binary_cross_entropy_with_logits(logits, masks) + 1 - dice.mean()


def load_labelled(data: Path, source: str) -> list[list[np.ndarray]]:
    """The surroundings of a source's healthy discs, and of its glaucomatous ones."""
    folder = data / "glaucoma" / source
    by_label: list[list[np.ndarray]] = [[], []]
    for record in read_table(folder / "cohort.csv", "photo", "label"):
        field = find_field(photo := read_photo(folder / record["photo"]))
        if disc := find_landmarks(field.to_working(photo), field.working_mask()).disc:
            reach_px = HELD_RADII * disc.radius_px * field.px_per_working_px
            held = crop(photo, *field.point_in_photo((disc.row, disc.col)), reach_px, HELD_PX)
            by_label[int(record["label"])].append(held)
    return by_label


def draw_labelled(sources: list[list[list[np.ndarray]]], rng: Rng) -> unet.Example:
    """Both labels are equally likely in each source, so knowing the camera gains nothing."""
    sizes = np.sqrt([sum(map(len, source)) for source in sources])
    label = int(rng.integers(2))
    held = sources[rng.choice(len(sources), p=sizes / sizes.sum())][label]
    where = _warp(rng, CROP_RADII * planting.log_uniform(rng, 0.75, 1.2), 0.08, 1)
    picture = cv2.remap(held[rng.integers(len(held))], where, None, cv2.INTER_LINEAR)
    return _rephotograph(rng, picture.astype(np.float32), 0.25), np.float32(0.05 + 0.9 * label)


def label_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits.mean((1, 2, 3)), labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("network", choices=["outlines", "cupping"])
    parser.add_argument("--without", choices=SOURCES, default=SOURCES[0])
    given = parser.parse_args()
    torch.manual_seed(0)
    if given.network == "outlines":
        model = resnet.Outliner()
        unet.fit(
            model,
            partial(draw_outlined, load_outlined(given.data)),
            outline_loss,
            2400,
            rate=1.5e-3,
        )
    else:
        sources = [load_labelled(given.data, one) for one in SOURCES if one != given.without]
        model = resnet.Classifier()
        unet.fit(model, partial(draw_labelled, sources), label_loss, 900, batch=24, rate=8e-4)
    name = "outlines" if given.network == "outlines" else f"cupping-without-{given.without}"
    unet.export(model, 3, RESOURCES / f"{name}.onnx")


if __name__ == "__main__":
    main()
