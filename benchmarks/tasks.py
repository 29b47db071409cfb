"""Every task on a whole study, through the API, the command line and the window. Run it under Xvfb."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.doors import choose, command, waited, window_on
from benchmarks.report import parser, print_table, seconds
from drusenstudio import Study
from drusenstudio.analysis.agreement import compare_graders
from drusenstudio.exchange.batch.evaluating import evaluate_masks
from drusenstudio.exchange.batch.scoring import export_findings
from drusenstudio.exchange.batch.segmenting import segment_photos
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.exchange.exporting.formats import FORMATS
from drusenstudio.exchange.importing.adding import add_photos
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.data.export_dialog import ExportDialog
from drusenstudio.gui.data.mapping_dialog import MappingDialog
from drusenstudio.gui.qt_setup import application
from drusenstudio.gui.window import MainWindow
from drusenstudio.tables import write_table
from tests.helpers import SAMPLES

GRADERS = "First", "Second"


def photo_sets(data: Path) -> dict[str, list[Path]]:
    folders = "drusen/macular", "drusen/jsiec", "landmarks/images", "exudates/images"
    mixed = [file for folder in folders for file in sorted((data / folder).glob("*.jpg"))]
    mixed = list(np.random.default_rng(0).permutation(mixed))
    return {
        "small": sorted((data / "odir/images").iterdir())[:10],
        "large": sorted((data / "exudates/images").glob("idrid_*")),
        "20": mixed[:20],
        "200": mixed[:200],
    }


@dataclass(frozen=True)
class Inputs:
    """`graded` was approved by both graders and trained. `empty` has one unlabelled photograph."""

    photos: Path
    masks: Path
    subjects: Path
    pack: Path
    graded: Path
    empty: Path

    @classmethod
    def make(cls, files: list[Path], folder: Path) -> "Inputs":
        names = "photos", "exported/masks", "subjects.csv", "pack.npz", "graded", "empty"
        made = cls(*(folder / name for name in names))
        made.photos.mkdir()
        rows = []
        for number, file in enumerate(files):
            shutil.copy(file, made.photos / f"{number}.jpg")
            rows.append({"photo": f"{number}.jpg", "subject": str(number // 2)})
        write_table(made.subjects, rows[0], rows)
        with Study.create(made.graded, GRADERS[0]) as study:
            add_photos(study, [made.photos], details=made.subjects)
            for photo in study.photos:
                for grader in GRADERS:
                    with study.graders.working_as(grader):
                        study.approve(photo)
            study.packs.export(made.pack)
            export(study, "masks", made.masks.parent, Options(identified=True))
        with Study.create(made.empty) as study:
            study.add_photo(SAMPLES["healthy"])
        return made


class Task(NamedTuple):
    """Each door gets its own copy of `study`. In `words`, STUDY stands for that copy."""

    study: Path
    api: Callable[[Study], object]
    words: tuple[object, ...]
    window: Callable[[MainWindow], object] | None = None


def tasks(given: Inputs, out: Path) -> dict[str, Task]:
    photos, masks, graded, empty = given.photos, given.masks, given.graded, given.empty

    def exporting(form: str) -> Task:
        def in_window(window: MainWindow) -> None:
            with patch.multiple(
                ExportDialog, exec=lambda _: True, chosen=lambda _: (form, Options())
            ):
                choose(window, "Export…", out)

        words = "export", "STUDY", "--format", form, "--out", out
        return Task(graded, lambda study: export(study, form, out), words, in_window)

    def add_with_masks(window: MainWindow) -> None:
        choose(window, "Add a folder with its masks…", photos, masks)
        wait_for(window)
        window.findChild(MappingDialog).accept()

    def show_agreement(window: MainWindow) -> None:
        choose(window, "Agreement tab")
        tab = window.workspace.agreement
        tab.pages.setCurrentWidget(tab.panel)

    return {
        "add": Task(
            empty,
            lambda study: add_photos(study, [photos]),
            ("add", "STUDY", photos),
            lambda window: choose(window, "Add a folder…", photos),
        ),
        "add with masks": Task(
            empty,
            lambda study: add_photos(study, [photos], masks),
            ("add", "STUDY", photos, "--masks", masks),
            add_with_masks,
        ),
        "train afresh": Task(
            graded,
            lambda study: study.learning.learn_afresh(),
            ("train", "STUDY", "--afresh"),
            lambda window: choose(window, "Learn everything afresh"),
        ),
        "segment": Task(
            empty, lambda _: segment_photos([photos], out), ("segment", photos, "--out", out)
        ),
        "segment, in the study": Task(
            graded,
            lambda study: segment_photos([photos], out, study),
            ("segment", photos, "--study", "STUDY", "--out", out),
        ),
        "evaluate": Task(
            empty,
            lambda _: evaluate_masks([photos], masks, given.subjects),
            ("evaluate", photos, "--masks", masks, "--subjects", given.subjects),
        ),
        **{f"export {form}": exporting(form) for form in FORMATS},
        "merge": Task(
            empty,
            lambda study: study.merge(graded),
            ("merge", "STUDY", graded),
            lambda window: choose(window, "Merge gradings from a copy…", graded),
        ),
        "agreement": Task(
            graded,
            lambda study: compare_graders(study, GRADERS),
            ("agreement", "STUDY", *GRADERS),
            show_agreement,
        ),
        "pack export": Task(
            graded,
            lambda study: study.packs.export(out),
            ("pack", "export", "STUDY", "--out", out),
            lambda window: choose(window, "Save a knowledge pack…", out),
        ),
        "pack merge": Task(
            empty,
            lambda study: study.packs.merge(given.pack),
            ("pack", "merge", "STUDY", given.pack),
            lambda window: choose(window, "Merge a knowledge pack…", given.pack),
        ),
        "glaucoma score": Task(
            graded,
            lambda study: export_findings(study, out),
            ("glaucoma", "score", photos, "--out", out),
            lambda window: choose(window, "Export to CSV…", out),
        ),
    }


def through(door: str, task: Task, work: Path) -> list[object]:
    shutil.rmtree(work, ignore_errors=True)
    copy = shutil.copytree(task.study, work / "study")
    if door == "API":
        with Study.open(copy) as study:
            return [seconds(task.api, study)]
    if door == "Command":
        return [command(*(copy if word == "STUDY" else word for word in task.words))]
    if task.window is None:
        return ["", "", ""]
    with window_on(copy) as window:
        return list(waited(window, lambda: task.window(window)))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", metavar="TASK")
    options.add_argument("sets", nargs="*", default=["small", "large", "20", "200"])
    arguments, doors = options.parse_args(), ("API", "Command", "Window")
    application()
    for name in arguments.sets:
        with TemporaryDirectory() as scratch:
            files, work = photo_sets(arguments.data)[name], Path(scratch, "work")
            rows = (
                [title, *(cell for door in doors for cell in through(door, task, work))]
                for title, task in tasks(Inputs.make(files, Path(scratch)), work / "out").items()
                if title in (arguments.only or [title])
            )
            print_table(
                f"Seconds: {name} ({len(files)} photographs)",
                ["Task", *doors, "Frozen", "At rest"],
                rows,
            )


if __name__ == "__main__":
    main()
