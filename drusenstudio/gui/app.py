"""Runs the program's window: on screen, or unseen for a picture of it."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt

from drusenstudio.errors import DrusenStudioError
from drusenstudio.files import whole_file
from drusenstudio.gui.crashes import CrashReporter
from drusenstudio.gui.qt_setup import application
from drusenstudio.gui.window import MainWindow
from drusenstudio.learning.compiling import start_compiling


def run(begin: Callable[[MainWindow], object]) -> int:
    """Show the window, call `begin` to open what was asked for, and run until it is closed."""
    app = application()
    window = MainWindow()
    CrashReporter(window)
    window.show()
    app.processEvents()  # so that the window is seen while the study opens
    if not window.isVisible():  # closed already
        return 0
    start_compiling()
    begin(window)
    return app.exec()


def wait_for(window: MainWindow) -> None:
    """Handle events until the window has nothing left to compute or draw."""
    application().processEvents()
    while window.busy:
        time.sleep(0.001)
        application().processEvents()
    application().processEvents()


def save_picture(study: Path, file: Path) -> None:
    """Write a PNG of the window on a study."""
    application()
    window = MainWindow()
    window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    window.show()
    window.open_study(study)
    wait_for(window)
    try:
        with whole_file(file) as draft:
            if not window.grab().save(str(draft), "PNG"):
                raise DrusenStudioError(f"{file}: cannot be written")
    finally:
        window.close()
