"""Builds the demonstration study from the simulated photographs in `sample_data/`."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from drusenstudio.bundled import SAMPLE_DATA, USER_FOLDERS
from drusenstudio.exchange.adding import add_photos
from drusenstudio.fundus.masks import read_mask
from drusenstudio.grading.brush import brush_patch
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study

PHOTOS = SAMPLE_DATA / "photos"
_VISITS = (
    ("simulated A", "2024-03-04"),
    ("simulated A", "2021-03-01"),
    ("simulated A", "2024-03-04"),
    ("simulated B", "2024-05-06"),
    ("simulated B", "2024-05-06"),
    ("simulated A", "2021-03-01"),
)


def demo_folder() -> Path:
    """Where the window keeps the demonstration study, so that strokes made there last."""
    return USER_FOLDERS.user_data_path / "demo"


def demo_study(folder: Path) -> Study:
    """Open the demonstration study. A new one gets strokes, visits, and two graders' masks."""
    study = Study.open_or_create(folder, grader="Demo")
    if all(listed.status == "new" for listed in study.listing()):
        add_photos(study, [PHOTOS])
        photos = [study.add_photo(file) for file in sorted(PHOTOS.iterdir())]
        for photo, (subject, date) in zip(photos, _VISITS, strict=True):
            study.describe(photo, subject=subject, date=date)
        for photo in photos[1], photos[3]:
            with study.working_as("Simulated grader"):  # who overlooks the smallest drusen
                study.import_mask(photo, ndimage.binary_opening(_planted(photo), iterations=2))
            study.import_mask(photo, _planted(photo))
        _paint_some(study, photos[0])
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
