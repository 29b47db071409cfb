"""Starts Qt and the window."""

import ctypes
import platform
import threading
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from drusenstudio.bundled import RESOURCES
from drusenstudio.errors import DrusenStudioError
from drusenstudio.files import whole_file
from drusenstudio.gui import theme
from drusenstudio.gui.crashes import CrashReporter
from drusenstudio.gui.window import MainWindow
from drusenstudio.learning.boosting import warm_up

_M_ARENA_MAX = -8


def application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        if platform.libc_ver()[0] == "glibc":  # or each thread keeps the large arrays it has freed
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        app = QApplication(["drusenstudio"])
        app.setOrganizationName("DrusenStudio")
        app.setApplicationName("DrusenStudio")
        app.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        theme.apply(app)
    return app


def run(study: Path | None) -> int:
    app = application()
    window = MainWindow()
    CrashReporter(window)
    window.show()
    app.processEvents()  # so that the window is seen while the study opens
    if not window.isVisible():  # closed already
        return 0
    if study is not None:
        window.open_study(study)
    threading.Thread(target=warm_up).start()
    return app.exec()


def settle(window: MainWindow) -> None:
    """Handle events until the window has nothing left to compute or draw."""
    application().processEvents()
    while window.workspace and window.workspace.busy:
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
    settle(window)
    try:
        with whole_file(file) as draft:
            if not window.grab().save(str(draft), "PNG"):
                raise DrusenStudioError(f"{file}: cannot be written")
    finally:
        window.close()
