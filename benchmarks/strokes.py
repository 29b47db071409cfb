"""Stroke to new overlay, through the API and the window, as a study grows. Run it under Xvfb."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import protocol
from benchmarks.report import parser, print_table, seconds
from drusenstudio import Study
from drusenstudio.grading.brush import brush_patch
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from drusenstudio.gui.window import MainWindow
from drusenstudio.render.overlay import encode
from drusenstudio.study.photos import Photo
from tests.gui.driving import stroke

STROKES = 30


def variants(cases: list[protocol.Case], file: Path) -> Iterator[protocol.Case]:
    """Write ever dimmer copies of the cases to `file`, one at a time."""
    for gain in np.arange(1, 0, -0.005):
        for case in cases:
            file.write_bytes(encode(cv2.convertScaleAbs(case.pixels, alpha=gain), ".jpg"))
            yield case


def points(photo: Photo) -> np.ndarray:
    return np.random.default_rng(0).uniform(0.35, 0.65, (STROKES, 2)) * photo.shape


def through_api(study: Study, photo: Photo) -> float:
    def answer(patch: np.ndarray, origin: tuple[int, int]) -> None:
        study.paint(photo, patch, "drusen", origin)
        study.retrain()
        study.predict(photo)

    patches = [
        brush_patch([(row, col, photo.shape[1] / 200)], photo.shape) for row, col in points(photo)
    ]
    return float(np.median([seconds(answer, *patch) for patch in patches]))


def first_overlay(folder: Path, photo: Photo) -> float:
    """From the stored file to its prediction. A study that is newly opened has cached nothing."""
    taken = []
    for _ in range(5):
        with Study.open(folder, read_only=True) as study:
            taken.append(seconds(study.predict, photo))
    return float(np.median(taken))


def through_window(folder: Path, photo: Photo) -> float:
    """From the mouse press until the retrained overlay is drawn."""
    window = MainWindow()
    window.show()
    window.open_study(folder)
    assert window.workspace
    window.workspace.session.show(photo)
    wait_for(window)

    def answer(point: np.ndarray) -> None:
        stroke(window, point + 9)
        wait_for(window)

    median = float(np.median([seconds(answer, point) for point in points(photo)]))
    window.close()
    window.deleteLater()
    return median


def main() -> None:
    data = parser(__doc__).parse_args().data
    application()
    rows = []
    with TemporaryDirectory() as scratch:
        folder, file = Path(scratch, "study"), Path(scratch, "next.jpg")
        cases, labelled = variants(protocol.load_task(data, "two cameras")[:26], file), 0
        for size in (10, 500):
            with Study.open_or_create(folder) as study:
                for case in islice(cases, size - labelled):
                    study.grading.import_mask(study.add_photo(file), case.truth)
                study.retrain()
                labelled = size
                next(cases)
                photos = (
                    study.add_photo(file),
                    study.add_photo(data / "exudates/images/idrid_01.jpg"),
                )
                api = [through_api(study, photo) for photo in photos]
            for photo, taken in zip(photos, api, strict=True):
                times = taken, through_window(folder, photo), first_overlay(folder, photo)
                rows.append([size, "{1}x{0}".format(*photo.shape), *times])
    print_table(
        "Median seconds from a stroke to its new overlay",
        ["Labelled photographs", "Photograph", "API", "Window", "First overlay, not prefetched"],
        rows,
    )


if __name__ == "__main__":
    main()
