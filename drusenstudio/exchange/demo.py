"""Builds the demonstration study from the simulated photographs in `sample_data/`."""

from pathlib import Path

import numpy as np
from platformdirs import user_data_path
from scipy import ndimage

from drusenstudio.bundled import SAMPLE_DATA
from drusenstudio.exchange.adding import add_photos
from drusenstudio.fundus.reading import read_mask
from drusenstudio.render.brush import brush_patch
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study

PHOTOS = SAMPLE_DATA / "photos"


def demo_folder() -> Path:
    """Where the window keeps the demonstration study, so that strokes made there last."""
    return user_data_path("DrusenStudio", appauthor=False) / "demo"


def demo_study(folder: Path) -> Study:
    """Open the demonstration study. A new one gets a few strokes and an approved mask."""
    study = Study.open_or_create(folder, grader="Demo")
    if not any(listed.status != "new" for listed in study.listing()):
        painted, approved = map(study.add_photo, sorted(PHOTOS.iterdir())[:2])
        study.import_mask(approved, _planted(approved))
        _paint_some(study, painted)
        add_photos(study, [PHOTOS])
    return study


def _planted(photo: Photo) -> np.ndarray:
    return read_mask(SAMPLE_DATA / "masks" / f"{Path(photo.name).stem}.png", photo.shape)


def _paint_some(study: Study, photo: Photo) -> None:
    """Stand in for a grader: paint the three largest drusen, and a sweep of the rest."""
    planted = _planted(photo)
    drusen, _ = ndimage.label(planted)
    for druse in np.argsort(-np.bincount(drusen.ravel()))[1:4]:
        study.paint(photo, drusen == druse, "drusen")
    rows, cols = photo.shape
    sweep = [
        (rows * (0.74 + 0.04 * np.sin(6 * x)), cols * x, 9.0) for x in np.linspace(0.35, 0.6, 20)
    ]
    patch, (top, left) = brush_patch(sweep, photo.shape)
    patch &= ~planted[top : top + patch.shape[0], left : left + patch.shape[1]]
    study.paint(photo, patch, "background", (top, left))
