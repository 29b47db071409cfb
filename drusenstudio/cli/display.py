"""Checks that Qt can start, since Qt itself aborts the process when it cannot."""

import ctypes
import os
import sys
from pathlib import Path

from drusenstudio.errors import DrusenStudioError

QT_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-shape0 libxcb-icccm4 libxcb-keysyms1"
)


def has_display() -> bool:
    """Whether there is a screen on which a window could open."""
    if os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal"):
        return False
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def require_qt() -> None:
    """Raise DrusenStudioError, with the remedy, if Qt lacks a library or a display that answers."""
    try:
        from PySide6 import QtWidgets  # noqa: F401
        from PySide6.QtCore import QLibraryInfo

        if sys.platform == "linux" and has_display() and not os.environ.get("WAYLAND_DISPLAY"):
            plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
            ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
            _require_x_server()
    except (ImportError, OSError) as error:
        raise DrusenStudioError(
            f"Qt cannot start: {error}\nOn Debian or Ubuntu, install its libraries with:\n"
            f"  sudo apt-get install {QT_PACKAGES}"
        ) from error


def _require_x_server() -> None:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    if failed:
        raise DrusenStudioError(
            f"the display {os.environ['DISPLAY']} does not answer. Try: drusenstudio demo --out DIR"
        )


def start_offscreen() -> None:
    """Start Qt for drawing, with no window."""
    if sys.platform == "linux":  # elsewhere there is always a display, and only it has the fonts
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    require_qt()
    from PySide6.QtCore import QLoggingCategory

    from drusenstudio.gui.qt_setup import application

    QLoggingCategory.setFilterRules("default.warning=false")  # of window features that it lacks
    application()
