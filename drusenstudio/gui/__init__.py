"""Widgets. They show a study and call it, and hold no rules."""

import PySide6.QtCore  # noqa: F401  (first, so that pyqtgraph binds to this Qt)
