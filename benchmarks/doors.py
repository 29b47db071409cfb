"""Times a piece of work through the command line or the window."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog

from benchmarks.report import seconds
from drusenstudio.gui.app import wait_for
from drusenstudio.gui.qt_setup import application
from drusenstudio.gui.window import MainWindow

_failures: list[Exception] = []


class Wait(NamedTuple):
    """Seconds until the grader can go on, and the longest that the window was deaf meanwhile.

    `at_rest` also counts the learning that goes on in the background.
    """

    ready: float
    frozen: float
    at_rest: float


def command(*words: object) -> float:
    """Start-up included. An export that holds a picture back for review counts as done."""
    started = time.perf_counter()
    program = [sys.executable, "-m", "drusenstudio", *map(str, words)]
    ended = subprocess.run(program, capture_output=True, text=True, check=False)
    if ended.returncode and not all("held back" in line for line in ended.stderr.splitlines()):
        raise RuntimeError(ended.stderr)
    return time.perf_counter() - started


@contextmanager
def window_on(study: Path) -> Iterator[MainWindow]:
    application()
    window = MainWindow()
    window.show()
    window.activateWindow()
    window.open_study(study)
    for source in (window.chores, window.workspace.session):
        source.failed.connect(_failures.append)
    wait_for(window)
    try:
        yield window
    finally:
        window.close()
        window.deleteLater()
        application().sendPostedEvents(None, QEvent.Type.DeferredDelete)


def waited(window: MainWindow, act: Callable[[], object]) -> Wait:
    started, turns = time.perf_counter(), [seconds(act)]
    turns.append(seconds(application().processEvents))
    while not window.ready:
        time.sleep(0.001)
        turns.append(seconds(application().processEvents))
    turns.append(seconds(application().processEvents))
    ready = time.perf_counter() - started
    while window.busy:
        time.sleep(0.001)
        application().processEvents()
    if _failures:
        raise _failures[0]
    return Wait(ready, max(turns), time.perf_counter() - started)


def choose(window: MainWindow, entry: str, *files: Path) -> None:
    """Pick a menu entry, and answer its file dialogs."""
    named = (one for one in window.findChildren(QAction) if one.text() == entry)
    # Tabs have entries of one name, of which only the open tab's is enabled.
    if (action := next(filter(QAction.isEnabled, named), None)) is None:
        raise RuntimeError(f"{entry} is absent or disabled")
    answers = map(str, files)
    with patch.multiple(
        QFileDialog,
        getExistingDirectory=lambda *_: next(answers),
        getOpenFileName=lambda *_: (next(answers), ""),
        getSaveFileName=lambda *_: (next(answers), ""),
    ):
        action.trigger()
