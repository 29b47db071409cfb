"""Trains the network that outlines the optic disc and its cup.

    python -m training.discs DATA first
    python -m training.discs DATA second

`first` learns from the masks of Drishti's training split. `second` carries on from it by
self-training: the first network outlines clean discs from other cameras, and the second learns to
draw the same outlines when those discs are made pale, atrophic, blurred or compressed. Neither
sees a diagnosis. Studies store the name of the features that an outliner gives, so a retrained
one needs a new file, and `glaucoma.features.FEATURE_SET` a new name.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.disc import CROP_PX, crop, disc_and_cup, mean_logits, placing, standardise
from drusenstudio.fundus.field import read_fundus
from drusenstudio.fundus.outlines import Contour, Ellipse
from drusenstudio.fundus.reading import read_photo
from drusenstudio.fundus.survey import take_survey
from drusenstudio.glaucoma.features import find_outlines
from drusenstudio.tables import read_table
from training import cameras, planting, resnet, unet
from training.planting import Rng

FIRST, SECOND = "outlines", "outlines-2"
UNLABELLED = ("grape", "hygd", "acrima")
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


def surroundings(data: Path, source: str) -> Iterator[np.ndarray]:
    """RGB around each of a source's discs. Subjects seen twice are kept for measuring repeats."""
    folder = data / "glaucoma" / source
    records = read_table(folder / "cohort.csv", "photo", "label")
    seen_twice = {one["subject"] for one in records if one["visit"] not in ("", "1")}
    for record in records:
        if record["subject"] not in seen_twice:
            photo, field = read_fundus(folder / record["photo"])
            survey = take_survey(field.to_working(photo), field)
            if outlines := find_outlines(photo, field, survey.disc, FIRST):
                disc = outlines.disc
                yield crop(photo, disc.row, disc.col, HELD_RADII * disc.radius_px, HELD_PX)


def self_labelled(held: np.ndarray) -> np.ndarray | None:
    """RGBA with the first outliner's mean outlines at two scales, or None if the two disagree."""
    centre, found = (HELD_PX - 1) / 2, []
    for radii in (1.45, 1.8):
        reach_px = radii * HELD_PX / 2 / HELD_RADII
        masks = disc_and_cup(mean_logits(FIRST, crop(held, centre, centre, reach_px), 2))
        if masks is None:
            return None
        disc, cup = (Contour.fit(one).moved(*placing(centre, centre, reach_px)) for one in masks)
        # Atrophy shows as a bulge, which an ellipse smooths away. A cup's notch must stay.
        found.append([Contour.of(Ellipse.of(disc)).outline(), cup.outline()])
    near, far = np.array(found)
    if np.linalg.norm(near - far, axis=2).mean() > 0.07 * HELD_PX / 2 / HELD_RADII:
        return None
    alpha = np.zeros(held.shape[:2], np.uint8)
    for points, value in zip((near + far) / 2, (128, 255), strict=True):
        cv2.fillPoly(alpha, [np.rint(points[:, ::-1]).astype(np.int32)], value)
    return np.dstack([held, alpha])


def draw_outlined(sources: list[list[np.ndarray]], rng: Rng) -> unet.Example:
    held = sources[rng.integers(len(sources))]
    reach = rng.uniform(1.35, 1.9) if rng.random() < 0.65 else rng.uniform(1.15, 3)
    where = _warp(rng, reach, 0.1 * reach, rng.choice([1, rng.uniform(0.5, 1.3)]))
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
    if (
        len(sources) > 1 and rng.random() < 0.3 and 0 < cup.sum() < disc.sum()
    ):  # a rim nearly as pale as the cup
        rim = disc & ~cup
        paler = np.median(picture[cup], axis=0) / (np.median(picture[rim], axis=0) + 1)
        picture *= 1 + softened(rim, 2)[..., None] * np.maximum(paler - 1, 0) * rng.uniform(
            0.3, 0.8
        )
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


def train_second(outlined: list[np.ndarray], unlabelled: list[list[np.ndarray]]) -> resnet.Outliner:
    """Experts' masks make up a quarter of the examples, and each unlabelled source a quarter."""
    sources = [[one for one in map(self_labelled, held) if one is not None] for held in unlabelled]
    print("Discs on which the first outliner agrees with itself:", *map(len, sources), flush=True)
    model = resnet.from_onnx(RESOURCES / f"{FIRST}.onnx")
    unet.fit(model, partial(draw_outlined, [outlined, *sources]), outline_loss, 2400, rate=1.5e-4)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("network", choices=["first", "second"])
    given = parser.parse_args()
    torch.manual_seed(0)
    outlined = load_outlined(given.data)
    if given.network == "first":
        model = resnet.from_imagenet()
        unet.fit(model, partial(draw_outlined, [outlined]), outline_loss, 2400, rate=1.5e-3)
    else:
        model = train_second(outlined, [list(surroundings(given.data, one)) for one in UNLABELLED])
    unet.export(model, 3, RESOURCES / f"{FIRST if given.network == 'first' else SECOND}.onnx")


if __name__ == "__main__":
    main()
