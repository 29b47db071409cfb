"""How the window answers on large photographs and in a large study. Run it under Xvfb."""

import resource
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtTest import QTest

from benchmarks.report import parser, print_table, seconds
from drusenstudio import Study
from drusenstudio.exchange.importing.adding import add_photos
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from drusenstudio.gui.window import MainWindow
from tests.gui.driving import on_screen, stroke

PHOTOGRAPHS = 5000
LESIONS = "haemorrhage", "geographic atrophy", "drusen"


def pad(folder: Path) -> None:
    """Repeat the first photograph's rows. The copies are listed and never opened."""
    with closing(sqlite3.connect(folder / "study.sqlite")) as database, database:
        for number in range(
            database.execute("SELECT count(*) FROM photos").fetchone()[0], PHOTOGRAPHS
        ):
            photo = database.execute(
                "INSERT INTO photos (file, pixels_sha256, name, source, rows, cols) "
                "SELECT ?1, ?1, ?1, source, rows, cols FROM photos WHERE id = 1",
                [f"copy {number}"],
            ).lastrowid
            columns = "details, survey, signature, field, thumbnail"
            database.execute(
                f"INSERT INTO appearances SELECT ?, {columns} FROM appearances WHERE photo = 1",
                [photo],
            )
            database.execute(
                "INSERT INTO members (photo, cluster) SELECT ?, cluster FROM members WHERE photo = 1",
                [photo],
            )


def until_overlay(window: MainWindow) -> None:
    workspace = window.workspace
    assert workspace
    while (
        not (workspace.session.sheet and workspace.session.sheet.prediction)
        or workspace.grading.canvas.busy
    ):
        time.sleep(0.001)
        application().processEvents()


def brush_moves(window: MainWindow) -> list[float]:
    """Each long stroke starts while the one before is being learnt."""
    assert window.workspace
    canvas, taken = window.workspace.grading.canvas, []

    def move(row: float, col: float) -> None:
        QTest.mouseMove(canvas.viewport(), on_screen(window, row, col))
        application().processEvents()

    for row in range(1000, 1900, 45):
        stroke(window, (row, 1500), release=False)
        for col in range(1500, 2100, 30):
            taken.append(seconds(move, row, col))
            time.sleep(0.004)
        canvas.finish_stroke()
    return taken


def main() -> None:
    data = parser(__doc__).parse_args().data
    application()
    with TemporaryDirectory() as scratch:
        with Study.create(scratch) as study:
            add_photos(study, sorted((data / "exudates/images").glob("idrid_*")))
        pad(Path(scratch))
        window = MainWindow()
        window.show()
        opening = seconds(lambda: (window.open_study(Path(scratch)), until_overlay(window)))
        assert window.workspace
        stepping, photos = [], window.workspace.photos
        for _ in range(8):
            wait_for(window)
            stepping.append(seconds(lambda: (photos.step(1), until_overlay(window))))
        window.workspace.session.turn_on_only(LESIONS)
        for lesion in LESIONS:
            wait_for(window)
            window.workspace.session.choose(lesion)
            stroke(window, (900, 1500))
        wait_for(window)
        moves = brush_moves(window)
        wait_for(window)
        window.workspace.session.show(photos.photos.rows[0].photo)
        approving, approve = [], window.workspace.grading.approve
        for _ in range(5):
            wait_for(window)
            approving.append(seconds(lambda: (approve.trigger(), until_overlay(window))))
        window.close()
    print_table(
        f"4288x2848 photographs, in a study of {PHOTOGRAPHS:,}",
        ["What", "Measured"],
        [
            [
                "Brush move while retraining, 95th percentile",
                f"{1000 * np.percentile(moves, 95):.1f} ms",
            ],
            [
                "Next photograph with its overlay, prefetched, median",
                f"{np.median(stepping):.3f} s",
            ],
            ["Approve and go to next, median", f"{np.median(approving):.3f} s"],
            ["Opening the study, to the first overlay", f"{opening:.2f} s"],
            [
                "Peak memory, with three lesions",
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
            ],
        ],
    )


if __name__ == "__main__":
    main()
