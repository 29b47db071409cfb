"""Builds the demonstration study from the simulated photographs in `sample_data/`."""

from pathlib import Path

import cv2
import numpy as np

from drusenstudio.bundled import SAMPLE_DATA, USER_FOLDERS
from drusenstudio.fundus.masks import read_mask
from drusenstudio.grading.brush import brush_patch
from drusenstudio.study import Photo, Study

PHOTOS = SAMPLE_DATA / "photos"
_VISITS = (
    ("A", "2024-03-04"),
    ("A", "2021-03-01"),
    ("A", "2024-03-04"),
    ("B", "2024-05-06"),
    ("B", "2024-05-06"),
    ("A", "2021-03-01"),
)


def demo_folder() -> Path:
    """Where the window keeps the demonstration study, so that strokes made there last."""
    return USER_FOLDERS.user_data_path / "demo"


def demo_study(folder: Path) -> Study:
    """Open the demonstration study. A new one gets strokes, visits, risks and two graders' masks."""
    study = Study.open_or_create(folder, grader="Demo")
    if all(listed.status == "new" for listed in study.library.listing()):
        for number, file in enumerate(sorted(PHOTOS.iterdir())):
            photo, (subject, date) = study.add_photo(file), _VISITS[number]
            study.describe(photo, subject=subject, date=date)
            if number == 0:
                _paint_some(study, photo)
            elif number in (1, 2, 3):
                _grade_twice(study, photo)
        study.glaucoma.findings(study.photos)
    return study


def _grade_twice(study: Study, photo: Photo) -> None:
    planted = _planted(photo)
    overlooking_the_smallest = (
        cv2.morphologyEx(planted.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0
    )
    for grader, mask in (("Simulated grader", overlooking_the_smallest), (study.grader, planted)):
        with study.graders.working_as(grader):
            study.grading.import_mask(photo, mask)
            study.observe(photo, pigment=False, late_amd=False)


def _planted(photo: Photo) -> np.ndarray:
    return read_mask(SAMPLE_DATA / "masks" / f"{Path(photo.name).stem}.png", photo.shape)


def _paint_some(study: Study, photo: Photo) -> None:
    """Stand in for a grader: paint the three largest drusen, and a sweep of the rest."""
    planted = _planted(photo)
    _, drusen = cv2.connectedComponents(planted.view(np.uint8))
    for druse in np.argsort(-np.bincount(drusen.ravel()))[1:4]:
        study.paint(photo, drusen == druse, "drusen")
    rows, cols = photo.shape
    sweep = [
        (rows * (0.74 + 0.04 * np.sin(6 * x)), cols * x, 9.0) for x in np.linspace(0.35, 0.6, 20)
    ]
    patch, (top, left) = brush_patch(sweep, photo.shape)
    patch &= ~planted[top : top + patch.shape[0], left : left + patch.shape[1]]
    study.paint(photo, patch, "background", (top, left))
