"""Seconds from launching the command to its help, its window and its first overlay. Run it under Xvfb."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import parser, print_table, seconds
from drusenstudio import Study

WATCHED = """
import sys, time
from drusenstudio.cli.main import main
from drusenstudio.gui.grading.canvas import Canvas
from drusenstudio.gui.window import MainWindow
draw = Canvas._draw
def watched(canvas):
    draw(canvas)
    sheet = canvas.session.sheet
    if sheet and sheet.chosen.predicted is not None:
        print("First overlay", time.time())
    if sheet and sheet.prediction:
        print("Taught overlay", time.time())
        canvas.window().close()
Canvas._draw, MainWindow.paintEvent = watched, lambda *_: print("Window", time.time())
main(["open", sys.argv[1]])
"""


def main() -> None:
    data = parser(__doc__).parse_args().data
    rows = [
        [
            "--help",
            seconds(subprocess.check_output, [sys.executable, "-m", "drusenstudio", "--help"]),
        ]
    ]
    with TemporaryDirectory() as scratch:
        with Study.create(Path(scratch, "study")) as study:
            study.approve(
                study.add_photo(data / "drusen/macular/D01_OD_visit2.jpg")
            )  # a retrain is due
        for run in ("first run, compiling", "later run"):
            environment, started = os.environ | {"NUMBA_CACHE_DIR": scratch}, time.time()
            printed = subprocess.check_output(
                [sys.executable, "-c", WATCHED, study.folder], env=environment, text=True
            )
            first: dict[str, float] = {}
            for line in printed.splitlines():
                what, when = line.rsplit(" ", 1)
                first.setdefault(what, float(when) - started)
            rows += [[f"{what}, {run}", taken] for what, taken in first.items()]
    print_table("Start-up", ["What", "Seconds"], rows)


if __name__ == "__main__":
    main()
