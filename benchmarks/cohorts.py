"""Training and evaluating on a cohort, through each door, with simulated genotypes. Run it under Xvfb."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QEvent

from benchmarks.doors import command
from benchmarks.report import parser, print_table, seconds
from drusenstudio.exchange.cohorts.cohort import read_cohort
from drusenstudio.exchange.cohorts.measuring import measure_cohort
from drusenstudio.exchange.cohorts.simulation import write_simulated_genotypes
from drusenstudio.glaucoma.evaluation import TABLE_1
from drusenstudio.gui.glaucoma.cohort_dialog import CohortDialog
from drusenstudio.gui.qt_setup import application
from drusenstudio.tables import read_table, write_table
from training.glaucoma import SOURCES

SIZES = 113, 1129  # the paper's training half, and a tenth of it


def through_api(table: Path, genotypes: Path) -> dict[str, float]:
    started = time.perf_counter()
    measured = measure_cohort(read_cohort(table, genotypes))
    return {
        "API: examine the photographs": time.perf_counter() - started,
        "API: then train": seconds(measured.train),
        **{f"API: then evaluate {name}": seconds(measured.evaluate, [name]) for name in TABLE_1},
    }


def through_window(table: Path, genotypes: Path) -> None:
    dialog = CohortDialog(None)
    dialog.show()
    dialog.cohort.setText(str(table))
    dialog.genotypes.setText(str(genotypes))
    dialog.train.click()
    while dialog.chores.busy:
        time.sleep(0.005)
        application().processEvents()
    if not dialog.use.isEnabled():
        raise RuntimeError(dialog.notes.toPlainText())
    dialog.deleteLater()
    application().sendPostedEvents(None, QEvent.Type.DeferredDelete)


def main() -> None:
    folder, columns = parser(__doc__).parse_args().data.absolute() / "glaucoma", []
    application()
    rows = [
        {
            "photo": folder / source / one["photo"],
            "label": one["label"],
            "subject": f"{source}{one.line}",
        }
        for source in SOURCES
        for one in read_table(folder / source / "cohort.csv", "photo", "label")
    ]
    for size in SIZES:
        with TemporaryDirectory() as scratch:
            table, genotypes = Path(scratch, "cohort.csv"), Path(scratch, "snps.csv")
            write_table(table, rows[0], np.random.default_rng(0).permutation(rows)[:size])
            write_simulated_genotypes(table, genotypes)
            given = table, "--genotypes", genotypes, "--out"
            columns.append(
                through_api(table, genotypes)
                | {
                    f"`glaucoma {verb}`": command("glaucoma", verb, *given, Path(scratch, verb))
                    for verb in ("train", "evaluate")
                }
                | {
                    "Window: train, and compare with the SVM": seconds(
                        through_window, table, genotypes
                    )
                }
            )
    print_table(
        "Seconds",
        ["Photographs", *SIZES],
        ([name, *(one[name] for one in columns)] for name in columns[0]),
    )


if __name__ == "__main__":
    main()
