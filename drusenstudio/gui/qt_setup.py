"""Starts Qt, for the window or for drawing a report."""

import ctypes
import platform

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from drusenstudio.bundled import RESOURCES
from drusenstudio.gui import theme

_M_ARENA_MAX = -8


def application() -> QApplication:
    """The process's one QApplication, which the first call makes and gives its theme."""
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
