"""How long each single action keeps a grader waiting, in the window. Run it under Xvfb."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.doors import Wait, choose, waited, window_on
from benchmarks.report import parser, print_table
from benchmarks.workstation import pad
from drusenstudio import Study
from drusenstudio.exchange.importing.adding import add_photos
from drusenstudio.gui.window import MainWindow
from drusenstudio.render.views import VIEWS
from tests.gui.driving import stroke


def actions(window: MainWindow, out: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    session, entry = window.workspace.session, partial(partial, choose, window)
    fovea, reach = np.array(session.sheet.geometry.fovea), session.photo.shape[0] / 20
    loop = fovea + reach * np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]])
    for tool in ("Drusen brush", "Lasso (with Shift: background)", "Split touching drusen"):
        choose(window, tool)
        yield tool, partial(stroke, window, *loop)
    for tool in ("Outline or accept a druse", "Reject a druse", "Move the fovea or the disc"):
        choose(window, tool)
        yield tool, partial(stroke, window, fovea + reach / 2)
    for name in (
        *(
            "Automatic landmarks",
            "Undo",
            "Redo",
            *VIEWS[::-1],
            "Zoom in",
            "Fit the photograph",
            "Next uncertain spot",
        ),
        *("Approve and go to next", "Previous", "Reopen, keeping its mask as marks"),
        *("Glaucoma tab", "Visits tab", "Learning tab", "Overview tab", "Grading tab"),
    ):
        yield name, entry(name)
    yield "Report on this eye", entry("Report on this eye…", out)
    yield "Save the key", entry("Save the key to exported codes…", out)
    for words in ("right", ""):
        yield "Filter the list", partial(window.workspace.photos.filter.setText, words)
    choose(window, "Glaucoma tab")
    waited(window, lambda: None)
    yield "Next, in the Glaucoma tab", entry("Next")
    choose(window, "Grading tab")
    yield "Next most useful photograph", entry("Next most useful photograph")


def timed(study: Path, out: Path) -> dict[str, Wait]:
    with window_on(study) as window:
        return {name: waited(window, act) for name, act in actions(window, out)}


def main() -> None:
    data, columns = parser(__doc__).parse_args().data, {}
    for size, files in (
        ("1,360 px", sorted((data / "drusen/macular").iterdir())[:10]),
        ("4,288 px", sorted((data / "exudates/images").glob("idrid_*"))),
    ):
        with TemporaryDirectory() as scratch:
            few, many, out = (Path(scratch, name) for name in ("few", "many", "out"))
            with Study.create(few) as study:
                add_photos(study, files)
                for day, photo in enumerate(study.photos[:3], 1):  # three visits of one eye
                    study.describe(photo, subject="1", eye="right", date=f"2024-01-0{day}")
            pad(shutil.copytree(few, many))
            columns |= {f"{size}, 10": timed(few, out), f"{size}, 5,000": timed(many, out)}
    print_table(
        "Seconds until the grader can go on (and the longest that it froze), by photograph and study",
        ["Action", *columns],
        (
            [name, *("{:.2f} ({:.2f})".format(*one[name]) for one in columns.values())]
            for name in next(iter(columns.values()))
        ),
    )


if __name__ == "__main__":
    main()
