"""The scenes that the eye judge learns from: eyes with drusen at any stage, and with other diseases."""

from pathlib import Path

import numpy as np

from training import diseases, planting, scenes
from training.planting import Rng
from training.scenes import Canvas, Source

_COURSES = {"sparse": 0.25, "macular": 0.2, "widespread": 0.15, "late": 0.4}


def sources(data: Path) -> list[Source]:
    """The judge's photographs, and the model-labelled diabetic ones."""
    labelled = scenes.model_labelled(data)
    diabetic = [file for file, row in labelled.items() if row["finding"] == "diabetic"]
    return scenes.sources(data) + [Source(file, diabetic=True) for file in diabetic]


def plant_other_disease(rng: Rng, canvas: Canvas) -> None:
    """By chance, add a thin pigment layer, myopic atrophy, laser scars or macular atrophy."""
    source, picture = canvas.source, canvas.picture
    if source.is_bare and rng.random() < 0.45:
        diseases.deepen_texture(rng, picture, canvas.allowed, canvas.unit)
    if source.is_bare and rng.random() < 0.33:
        diseases.plant_myopia(rng, picture, canvas.inside, canvas.unit, canvas.disc, canvas.macula)
    elif not source.drusen_at and rng.random() < 0.45:
        canvas.truth[:] = scenes.NOT_DRUSEN
        if (chance := rng.random()) < 0.45:
            diseases.plant_fresh_burns(rng, picture, canvas.allowed, canvas.unit, canvas.macula)
        elif chance < 0.8:
            scenes.plant_laser_scars(rng, canvas, spared_px=int(rng.integers(80, 260)))
        else:
            scenes.plant_macular_atrophy(rng, canvas)


def plant_drusen(rng: Rng, canvas: Canvas) -> None:
    """Add drusen to a bare retina: a few, a crowd at the macula, hundreds, or with late disease."""
    if not canvas.source.is_bare:
        return
    if rng.random() < 0.25:
        diseases.deepen_texture(rng, canvas.picture, canvas.allowed, canvas.unit)
    course = rng.choice(list(_COURSES), p=list(_COURSES.values()))
    if course == "sparse":
        _plant_a_few(rng, canvas)
    elif course == "macular" or (course == "late" and rng.random() < 0.3):
        scenes.plant_macular_drusen(rng, canvas)
    else:
        arguments = canvas.picture, canvas.allowed, canvas.unit, canvas.macula
        canvas.label_drusen(np.s_[:, :], diseases.plant_widespread_drusen(rng, *arguments))
    if course == "late":
        _plant_late_disease(rng, canvas)


def _plant_a_few(rng: Rng, canvas: Canvas) -> None:
    for _ in range(rng.integers(1, 4)):
        rows, cols = scenes.patch_around(canvas.macula + rng.normal(0, 230, 2))
        side = int(planting.log_uniform(rng, 90, rows.stop - rows.start))
        box = np.s_[rows.start : rows.start + side, cols.start : cols.start + side]
        kinds = [rng.choice([planting.FEW, planting.HARD, planting.SOFT, planting.CROWDED])]
        drusen, _ = planting.plant_drusen(
            rng, canvas.picture[box], canvas.allowed[box], canvas.unit, kinds, centred=True
        )
        canvas.label_drusen(box, drusen)


def _plant_late_disease(rng: Rng, canvas: Canvas) -> None:
    """Add pigment, and often calcified drusen and atrophy. Drusen under them are not scored."""
    if rng.random() < 0.5:
        diseases.plant_degeneration(rng, canvas.picture, canvas.unit, canvas.macula)
    box, unit = scenes.patch_around(canvas.macula + rng.normal(0, 30, 2)), canvas.unit
    picture = canvas.picture[box]
    for _ in range(rng.integers(1, 4)):
        planting.plant_mottling(rng, picture, unit)
    before = picture[..., 1].copy()
    if rng.random() < 0.5:
        kinds = [planting.CALCIFIED]
        planting.plant_drusen(rng, picture, canvas.allowed[box], unit, kinds, centred=True)
    if rng.random() < 0.7:
        planting.plant_atrophy(rng, picture, unit)
    truth = canvas.truth[box]
    truth[(picture[..., 1] > before * (1 + unit)) & (truth == scenes.DRUSEN)] = scenes.UNKNOWN
