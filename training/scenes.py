"""Whole photographs for the starter model's judge: real retinas, some with simulated drusen.

`model_labelled.csv` sorts the 120 open photographs on which the outliner marked most. Its labels
were made by a model that looked at the most marked part of each, and by no expert: "none" has no
drusen there, "drusen" has them around (row, col) of the working picture, and "doubtful" is unused.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from drusenstudio.fundus.field import WORKING_SIZE_PX, find_field, read_fundus
from drusenstudio.fundus.landmarks import find_landmarks
from drusenstudio.learning.retina import Retina
from training import cameras, planting
from training.planting import Rng

NOT_DRUSEN, DRUSEN, UNKNOWN = 0, 1, 2
_YOUNGEST_WITH_DRUSEN = 55
_REAL_DRUSEN_REACH_PX = 170
_PATCH_PX = 448


@dataclass(frozen=True)
class Source:
    """An open photograph. Only `known` is labelled, if it is given, and otherwise all is not drusen."""

    file: Path
    known: tuple[Path, ...] = ()
    drusen_at: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    """`truth` holds NOT_DRUSEN, DRUSEN or UNKNOWN for each pixel of the working picture."""

    retina: Retina
    truth: np.ndarray


def sources(data: Path) -> list[Source]:
    """The photographs to train on. The even-numbered ones of `lesions` are kept for the benchmarks."""
    with (Path(__file__).parent / "model_labelled.csv").open(newline="") as table:
        labelled = {data / row["photo"]: row for row in csv.DictReader(table)}
    with (data / "glaucoma/grape/cohort.csv").open(newline="") as table:
        young = [
            data / "glaucoma/grape" / row["photo"]
            for row in csv.DictReader(table)
            if int(row["age"]) < _YOUNGEST_WITH_DRUSEN
        ]
    others = [*young, *sorted((data / "glaucoma/hrf/images").iterdir())]
    others += sorted((data / "plain").iterdir())
    found = [Source(file) for file in others if file not in labelled]
    for file, row in labelled.items():
        if row["finding"] == "none":
            found.append(Source(file))
        elif row["finding"] == "drusen":
            found += [Source(file, drusen_at=(int(row["row"]), int(row["col"])))] * 6
    for file in sorted((data / "lesions/images").iterdir())[::2]:
        masks = (
            data / "lesions" / name / f"{file.stem}.png" for name in ("exudate", "cotton-wool")
        )
        found += [Source(file, known=tuple(masks))] * 2
    return found


def make_scene(source: Source, plant: bool, rng: Rng) -> Scene:
    """A source as another camera might have taken it, with simulated drusen if `plant` is set."""
    photo, field = read_fundus(source.file)
    picture, inside = field.to_working(photo), field.working_mask()
    truth = np.full(inside.shape, UNKNOWN if source.known or source.drusen_at else NOT_DRUSEN, "u1")
    for file in source.known:
        lesion = field.to_working(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE))
        truth[cv2.dilate(lesion, np.ones((7, 7), np.uint8)) > 0] = NOT_DRUSEN
    if source.drusen_at:
        cv2.circle(truth, source.drusen_at[::-1], _REAL_DRUSEN_REACH_PX, DRUSEN, -1)
    landmarks, allowed = find_landmarks(picture, inside), inside.astype(np.uint8)
    if disc := landmarks.disc:
        cv2.circle(allowed, (round(disc.col), round(disc.row)), round(1.4 * disc.radius_px), 0, -1)
    middle = np.array(inside.shape) / 2
    macula = np.array([landmarks.fovea.row, landmarks.fovea.col]) if landmarks.fovea else middle

    zoom = 1.0 if rng.random() < 0.5 else rng.uniform(1, 1.6)
    centre = middle + (np.array(source.drusen_at or macula) - middle) * min(2 * (zoom - 1), 1)
    move, size = cameras.view(rng, centre, zoom, WORKING_SIZE_PX, 30), (WORKING_SIZE_PX,) * 2
    picture = cv2.warpAffine(picture, move, size).astype(np.float32)
    inside, allowed, truth = (
        cv2.warpAffine(one.view(np.uint8), move, size, flags=cv2.INTER_NEAREST)
        for one in (inside, allowed, truth)
    )
    radius = WORKING_SIZE_PX // 2
    inside = (inside & cv2.circle(np.zeros_like(inside), (radius, radius), radius, 1, -1)) > 0
    macula = (move @ [macula[1], macula[0], 1])[::-1]
    if plant:
        _plant_drusen(rng, picture, inside & (allowed > 0), truth, macula)
    elif not (source.known or source.drusen_at) and rng.random() < 0.5:
        _plant_lookalikes(rng, picture, inside & (allowed > 0), macula)
    if rng.random() < 0.6:
        taken = cameras.photograph(rng, picture, inside, 1.5)
    else:
        taken = cv2.convertScaleAbs(picture)
    taken *= inside[..., None]
    field = find_field(taken)
    return Scene(Retina(taken, field, None, None), field.labels_to_working(truth))


def _unit(picture: np.ndarray, allowed: np.ndarray) -> float:
    """The picture's typical dark contrast, in which planted contrast is given."""
    green = picture[::2, ::2, 1]
    ratio = ((green + 10) / (cv2.blur(green, (51, 51)) + 10) - 1)[allowed[::2, ::2]]
    return float(np.sqrt(2 * np.mean(np.clip(ratio, -0.2, 0) ** 2))) + 0.012


def _patch_around(centre: np.ndarray) -> tuple[slice, slice]:
    top, left = np.clip(centre - _PATCH_PX / 2, 0, WORKING_SIZE_PX - _PATCH_PX).astype(int)
    return slice(top, top + _PATCH_PX), slice(left, left + _PATCH_PX)


def _plant_lookalikes(
    rng: Rng, picture: np.ndarray, allowed: np.ndarray, macula: np.ndarray
) -> None:
    """Plant, in place, what the open sets hardly show: laser scars, or atrophy and bare mottling."""
    unit = _unit(picture, allowed)
    if rng.random() < 0.35:
        spared = cv2.circle(
            np.zeros(allowed.shape, "u1"), macula[::-1].astype(int).tolist(), 190, 1, -1
        )
        planting.plant_laser_scars(rng, picture, allowed & (spared == 0), unit)
        return
    for number in range(rng.integers(1, 4)):
        box = _patch_around(macula + rng.normal(0, 200 if number else 30, 2))
        if rng.random() < 0.6:
            planting.plant_mottling(rng, picture[box], unit)
        if rng.random() < 0.8:
            planting.plant_atrophy(rng, picture[box], unit)


def _plant_drusen(
    rng: Rng, picture: np.ndarray, allowed: np.ndarray, truth: np.ndarray, macula: np.ndarray
) -> None:
    """Plant drusen in place, mostly at the macula, and often among the mottling of an ageing eye."""
    unit = _unit(picture, allowed)
    for number in range(rng.integers(1, 4)):
        box = _patch_around(macula + rng.normal(0, 220 if number else 30, 2))
        kinds = rng.choice(planting.DRUSEN_KINDS, rng.integers(1, 4)).tolist()
        if rng.random() < 0.5:
            planting.plant_mottling(rng, picture[box], unit)
        drusen, _ = planting.plant_drusen(
            rng, picture[box], allowed[box], unit, kinds, centred=True
        )
        near = cv2.dilate(drusen.view(np.uint8), np.ones((25, 25), np.uint8)) > 0
        truth[box][near & (truth[box] != DRUSEN)] = UNKNOWN
        truth[box][drusen] = DRUSEN
