"""Trains `resources/starter-1.onnx`, the starter model's outliner, on simulated drusen.

    python -m training.starter DATA

They are planted on real, openly licensed retinas.
It reads no lesion mask of any kind. It needs `resources/landmarks.onnx`, to keep off the disc.
"""

import argparse
import csv
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.illumination import level
from drusenstudio.fundus.landmarks import find_landmarks
from drusenstudio.fundus.network import network_input
from drusenstudio.fundus.reading import read_photo
from training import cameras, planting, unet

SIZE = 224
INSIDE, DISC, VESSEL, DOUBTFUL = 1, 2, 4, 8


@dataclass
class Retina:
    picture: np.ndarray
    regions: np.ndarray  # uint8 flags
    disc: np.ndarray  # (row, col)
    unit: float  # `level`'s unit, as a share of the local brightness


def retina_files(data: Path) -> list[Path]:
    """IDRiD twice over, since it is the sharpest; Drishti; and the better half of HYGD."""
    with (data / "glaucoma/hygd/cohort.csv").open(newline="") as table:
        hygd = sorted(csv.DictReader(table), key=lambda row: -float(row["quality"]))
    return [
        *sorted((data / "landmarks/images").iterdir()) * 2,
        *sorted((data / "glaucoma/drishti/images").iterdir()),
        *(data / "glaucoma/hygd" / row["photo"] for row in hygd[:150]),
    ]


def load(file: Path) -> Retina | None:
    photo = read_photo(file)
    field = find_field(photo)
    picture, inside = field.to_working(photo), field.working_mask()
    disc = find_landmarks(picture, inside).disc
    if disc is None:
        return None
    rows, cols = np.ogrid[: inside.shape[0], : inside.shape[1]]
    on_disc = np.hypot(rows - disc.row, cols - disc.col) < 1.25 * disc.radius_px
    red, green, blue = (cv2.GaussianBlur(plane, (0, 0), 1) for plane in level(picture, inside))
    element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (21, 21))
    vessels = (cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, element) > 1.5) & (green < -0.9)
    # These eyes have yellow lesions of their own, which must not be taught as background.
    peaks = cv2.morphologyEx(green, cv2.MORPH_TOPHAT, element)
    yellow = (green > 1.3) & (green > 1.25 * blue) & (green > 0.9 * red) & ~on_disc
    spots = yellow & (peaks > 1.5) & ((green > 1.9) | (peaks < 1.3 * green)) | yellow & (green > 3)
    spots &= cv2.erode(inside.view(np.uint8), element) > 0
    doubtful = cv2.dilate(spots.view(np.uint8), np.ones((7, 7), np.uint8))
    regions = inside * INSIDE + on_disc * DISC + vessels * VESSEL + doubtful * DOUBTFUL
    plain = cv2.GaussianBlur(picture[..., 1].astype(np.float32), (0, 0), 1)
    ratio = ((plain + 10) / (cv2.medianBlur(picture[..., 1], 101) + 10.0) - 1)[inside]
    unit = float(np.sqrt(2 * np.mean(np.minimum(ratio, 0) ** 2))) + 0.012
    return Retina(picture, regions.astype(np.uint8), np.array([disc.row, disc.col]), unit)


def draw(retinas: list[Retina], rng: np.random.Generator) -> unet.Example:
    """A network input; targets for drusen, glistening drusen and sheen; and the pixels to score."""
    while True:
        retina = retinas[rng.integers(len(retinas))]
        at_disc = rng.random() < 0.15
        anywhere = rng.uniform(0.05, 0.95, 2) * retina.regions.shape
        centre = retina.disc + rng.normal(0, 45, 2) if at_disc else anywhere
        view = cameras.view(rng, centre, planting.log_uniform(rng, 0.8, 1.6), SIZE, 180)
        regions = cv2.warpAffine(retina.regions, view, (SIZE, SIZE), flags=cv2.INTER_NEAREST)
        inside = (regions & INSIDE) > 0
        if rng.random() < (0.4 if at_disc else 0.05):  # a narrower camera's edge
            rows, cols = np.ogrid[:SIZE, :SIZE]
            angle, reach = rng.uniform(0, 7), rng.uniform(400, 520)
            row, col = SIZE / 2 + reach * np.array([np.sin(angle), np.cos(angle)])
            inside &= np.hypot(rows - row, cols - col) < 512
        if inside.mean() > 0.4:
            break
    picture = cv2.warpAffine(retina.picture, view, (SIZE, SIZE)).astype(np.float32)
    on_disc, vessels = (regions & DISC) > 0, (regions & VESSEL) > 0
    if on_disc.any() and rng.random() < 0.5:  # a darker fundus makes the disc glare
        glare = cv2.GaussianBlur(on_disc.astype(np.float32), (0, 0), 8) ** 4 * rng.uniform(0, 1.2)
        planting.brighten(picture, glare, (0.8, 1, rng.uniform(0.5, 1.3)))
    planting.plant_lookalikes(rng, picture, retina.unit)
    sheen = np.zeros_like(inside)
    if rng.random() < 0.3:
        sheen = planting.plant_sheen(rng, picture, vessels, retina.unit)
    picks = rng.choice(
        5, rng.choice(4, p=[0.25, 0.35, 0.25, 0.15]), p=[0.22, 0.27, 0.16, 0.1, 0.25]
    )
    kinds = [planting.KINDS[pick] for pick in picks]
    drusen, glistening = planting.plant_drusen(rng, picture, inside & ~on_disc, retina.unit, kinds)
    taken = cameras.photograph(rng, picture, inside, 1.5)
    # A crop with no vessel in it has a smaller unit than its whole photograph would.
    levelled = level(taken, inside) * np.float32(rng.uniform(0.65, 1.15))
    scored = inside & (drusen | ((regions & DOUBTFUL) == 0))
    targets = np.stack([drusen & ~vessels, glistening & ~vessels, sheen & ~drusen])
    return network_input(levelled, inside), targets, scored[None]


def loss(logits: torch.Tensor, targets: torch.Tensor, scored: torch.Tensor) -> torch.Tensor:
    logits = functional.interpolate(logits.contiguous(), scale_factor=2.0, mode="bilinear")
    targets, scored = targets.float(), scored.float()
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, scored, reduction="none")
    found, wanted = logits[:, :2].sigmoid() * scored, targets[:, :2] * scored
    # Dice by crop gives a few small drusen as much say as a confluent mass.
    dice = (2 * (found * wanted).sum((2, 3)) + 30) / ((found + wanted).sum((2, 3)) + 30)
    by_output = entropy.mean((0, 2, 3)) @ torch.tensor([4.0, 2.0, 0.5])
    return by_output + (1 - dice.mean(0)) @ torch.tensor([0.5, 0.25])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=10000)
    arguments = parser.parse_args()
    files = retina_files(arguments.data)
    loaded = {file: load(file) for file in set(files)}
    retinas = [retina for file in files if (retina := loaded[file])]
    torch.manual_seed(0)
    model = unet.UNet(4, 3, (16, 24, 32, 48, 64))
    torch.nn.init.constant_(model.head.get_parameter("bias"), -3)
    unet.fit(model, partial(draw, retinas), loss, arguments.steps)
    unet.export(model, 4, RESOURCES / "starter-1.onnx")


if __name__ == "__main__":
    main()
