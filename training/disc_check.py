"""Trains `resources/disc-check.onnx` and `disc-side.onnx`, which check the locator's landmarks.

    python -m training.disc_check DATA

It sees views of open photographs with the disc in them, cut by the edge or left out, under simulated
glare, atrophy and laser scars. The true disc is where the locator is sure of it in the whole picture.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from drusenstudio.bundled import RESOURCES
from drusenstudio.fundus.disc_check import disc_evidence
from drusenstudio.fundus.field import read_fundus
from drusenstudio.fundus.landmarks import Spot, find_landmarks
from training import cameras, perceptron, planting, unet
from training.planting import Rng

SIZE = 512
_VIEWS = 9


def files(data: Path) -> list[Path]:
    """Every fourth photograph of `landmarks` is left out, as it is for the locator."""
    steps = {"glaucoma/grape": 3, "glaucoma/hrf": 3, "glaucoma/hygd": 8, "glaucoma/drishti": 6}
    found = [
        x
        for name, step in steps.items()
        for x in sorted((data / name / "images").iterdir())[::step]
    ]
    return found + sorted((data / "landmarks/images").iterdir())[1::2]


def _dazzle(rng: Rng, picture: np.ndarray, radius: float) -> Spot:
    """Add a reflection or a pale patch of about a disc's size, in place, and say where."""
    row, col = rng.uniform(0.12, 0.88, 2) * SIZE
    rows, cols = np.ogrid[:SIZE, :SIZE]
    radius *= planting.log_uniform(rng, 0.5, 1.5)
    distance = (
        np.hypot(rows - row, (cols - col) * rng.uniform(0.75, 1.3)).astype(np.float32) / radius
    )
    distance += planting.smooth_noise(rng, distance.shape, radius) * rng.uniform(0, 0.15)
    cover = np.clip((1 - distance) / planting.log_uniform(rng, 0.1, 1.5) + 0.5, 0, 1)[..., None]
    colour = np.array([255, rng.uniform(170, 255), rng.uniform(70, 240)], np.float32)
    picture += cover * rng.uniform(0.25, 1) * (colour - picture)
    return Spot(row, col, radius, 1.0)


def examples(file: Path, rng: Rng) -> Iterator[tuple[np.ndarray, bool, int]]:
    """The evidence for each candidate in some views of a photograph, whether it is the disc, and the side.

    The side is 1 where the fovea lies to the right, -1 to the left, and 0 where it is not known.
    """
    photo, field = read_fundus(file)
    whole, lit = field.to_working(photo), field.working_mask()
    found = find_landmarks(whole, lit, thorough=True)
    disc, fovea = found.disc, found.fovea
    if disc is None or disc.confidence < 0.9:
        return
    whole, aperture = (
        cv2.GaussianBlur(whole, (3, 3), 0.7),
        np.hypot(*np.indices((SIZE, SIZE)) - SIZE / 2),
    )
    for _ in range(_VIEWS):
        zoom, middle = rng.uniform(0.5, 1), np.array(lit.shape) / 2
        away = middle - (disc.row, disc.col) + rng.normal(0, 40, 2)
        edge = SIZE / 2 / zoom
        reach = rng.choice(
            [
                rng.uniform(0, edge),
                rng.uniform(-0.3, 0.5) * edge,
                edge + rng.uniform(-1, 0.4) * disc.radius_px,
                edge + 2 * disc.radius_px,
            ]
        )
        view = cameras.view(
            rng, (disc.row, disc.col) + away / np.hypot(*away) * reach, zoom, SIZE, 30
        )
        picture = cv2.warpAffine(whole, view, (SIZE, SIZE)).astype(np.float32)
        inside = (cv2.warpAffine(lit * np.uint8(255), view, (SIZE, SIZE)) == 255) & (
            aperture < SIZE / 2
        )
        if inside.mean() < 0.25:
            continue
        col, row = view @ [disc.col, disc.row, 1]
        radius, side = disc.radius_px * zoom, 0
        if fovea and fovea.confidence > 0.9:
            side = int(np.sign((view @ [fovea.col, fovea.row, 1])[0] - col))
        candidates = [_dazzle(rng, picture, radius)] if rng.random() < 0.6 else []
        if rng.random() < 0.25:
            planting.plant_atrophy(rng, picture, 0.05)
        if rng.random() < 0.15:
            planting.plant_laser_scars(rng, picture, inside, 0.05)
        taken = cameras.photograph(rng, picture, inside, 1.2)
        for spot in filter(None, [*candidates, find_landmarks(taken, inside).disc]):
            miss = np.hypot(spot.row - row, spot.col - col) / radius
            if inside[int(spot.row), int(spot.col)] and (
                miss > 2.2 or (miss < 1.1 and spot not in candidates)
            ):
                yield disc_evidence(taken, inside, spot), miss < 1.1, side


def train(found: list[tuple[np.ndarray, bool, int]]) -> None:
    evidence, is_disc, side = map(np.array, zip(*found, strict=True))
    sided = is_disc & (side != 0)
    for name, inputs, true in (
        ("disc-check", evidence[:, 0], is_disc),
        ("disc-side", evidence[sided, 1], side[sided] > 0),
    ):
        model = perceptron.fit(inputs, true, np.ones(len(true)), steps=1500, noise=0.5)
        unet.export(model, inputs.shape[1], RESOURCES / f"{name}.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rng = np.random.default_rng(0)
    found = [one for file in files(parser.parse_args().data) for one in examples(file, rng)]
    train(found)


if __name__ == "__main__":
    main()
