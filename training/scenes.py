"""Whole photographs for the starter model's judges: real retinas, some with simulated drusen.

`model_labelled.csv` sorts the 120 open photographs on which the outliner marked most. Its labels
were made by a model that looked at the most marked part of each, and by no expert: "none" has no
drusen there, "drusen" has them around (row, col) of the working picture, and "doubtful" is unused.
The same model picked 26 more as "diabetic", from small pictures that plainly show retinopathy.
"""

import csv
from collections.abc import Callable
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
    diabetic: bool = False

    @property
    def is_bare(self) -> bool:
        """Whether the retina shows no yellow lesion of its own."""
        return not (self.known or self.drusen_at or self.diabetic)


@dataclass(frozen=True, eq=False)
class Canvas:
    """A source's float32 picture while lesions are planted on it, and the truth of each pixel.

    `allowed` is the field without the disc. `unit` is the picture's typical dark contrast.
    """

    source: Source
    picture: np.ndarray
    truth: np.ndarray
    inside: np.ndarray
    allowed: np.ndarray
    unit: float
    disc: np.ndarray
    macula: np.ndarray

    def label_drusen(self, box: tuple[slice, slice], drusen: np.ndarray) -> None:
        """Record the drusen that were planted in a box. What lies just around them is not scored."""
        truth = self.truth[box]
        near = cv2.dilate(drusen.view(np.uint8), np.ones((25, 25), np.uint8)) > 0
        truth[near & (truth != DRUSEN)] = UNKNOWN
        truth[drusen] = DRUSEN


Planter = Callable[[Rng, Canvas], None]


@dataclass(frozen=True, eq=False)
class Scene:
    """`truth` holds NOT_DRUSEN, DRUSEN or UNKNOWN for each pixel of the working picture."""

    retina: Retina
    truth: np.ndarray


def model_labelled(data: Path) -> dict[Path, dict[str, str]]:
    """The rows of `model_labelled.csv`, by photograph."""
    with (Path(__file__).parent / "model_labelled.csv").open(newline="") as table:
        return {data / row["photo"]: row for row in csv.DictReader(table)}


def sources(data: Path) -> list[Source]:
    """The photographs to train on. The even-numbered ones of `lesions` are kept for the benchmarks."""
    labelled = model_labelled(data)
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


def make_scene(source: Source, plant: Planter, rng: Rng) -> Scene:
    """A source as another camera might have taken it, with whatever `plant` adds to it."""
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
    disc_at = (move @ [disc.col, disc.row, 1])[::-1] if disc else macula + (0, 330)
    allowed = inside & (allowed > 0)
    unit = _unit(picture, allowed)
    plant(rng, Canvas(source, picture, truth, inside, allowed, unit, disc_at, macula))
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


def patch_around(centre: np.ndarray) -> tuple[slice, slice]:
    """A box of the working picture that is wide enough for a macula."""
    top, left = np.clip(centre - _PATCH_PX / 2, 0, WORKING_SIZE_PX - _PATCH_PX).astype(int)
    return slice(top, top + _PATCH_PX), slice(left, left + _PATCH_PX)


def plant_lookalikes(rng: Rng, canvas: Canvas) -> None:
    """On half of the bare retinas, add what the open sets hardly show: laser scars or atrophy."""
    if canvas.source.is_bare and rng.random() < 0.5:
        if rng.random() < 0.35:
            plant_laser_scars(rng, canvas, spared_px=190)
        else:
            plant_macular_atrophy(rng, canvas)


def plant_laser_scars(rng: Rng, canvas: Canvas, spared_px: int) -> None:
    """Add burns everywhere but within `spared_px` of the macula."""
    centre = canvas.macula[::-1].astype(int).tolist()
    spared = cv2.circle(np.zeros(canvas.allowed.shape, np.uint8), centre, spared_px, 1, -1)
    planting.plant_laser_scars(rng, canvas.picture, canvas.allowed & (spared == 0), canvas.unit)


def plant_macular_atrophy(rng: Rng, canvas: Canvas) -> None:
    """Add patches of atrophy and bare mottling, mostly at the macula."""
    for number in range(rng.integers(1, 4)):
        box = patch_around(canvas.macula + rng.normal(0, 200 if number else 30, 2))
        if rng.random() < 0.6:
            planting.plant_mottling(rng, canvas.picture[box], canvas.unit)
        if rng.random() < 0.8:
            planting.plant_atrophy(rng, canvas.picture[box], canvas.unit)


def plant_macular_drusen(rng: Rng, canvas: Canvas) -> None:
    """Add drusen, mostly at the macula and often among mottling. An eye with its own gets none."""
    if canvas.source.drusen_at:
        return
    for number in range(rng.integers(1, 4)):
        box = patch_around(canvas.macula + rng.normal(0, 220 if number else 30, 2))
        kinds = rng.choice(planting.DRUSEN_KINDS, rng.integers(1, 4)).tolist()
        if rng.random() < 0.5:
            planting.plant_mottling(rng, canvas.picture[box], canvas.unit)
        drusen, _ = planting.plant_drusen(
            rng, canvas.picture[box], canvas.allowed[box], canvas.unit, kinds, centred=True
        )
        canvas.label_drusen(box, drusen)
