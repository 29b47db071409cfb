"""The open photograph's disc beside the fellow eye's, with the right eye on the left."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from drusenstudio.analysis.discs import DiscInContext
from drusenstudio.gui import theme
from drusenstudio.gui.glaucoma.disc_view import DiscView
from drusenstudio.render.glaucoma import caption


class _Eye(QWidget):
    def __init__(self, role: str) -> None:
        super().__init__()
        self.view, self.caption = DiscView(), theme.label(role=role, wrap=False)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.caption)


class Eyes(QWidget):
    """Shows two discs. Only the open photograph's outlines, in `disc`, can be changed."""

    def __init__(self) -> None:
        super().__init__()
        self._open, self._fellow = _Eye(""), _Eye("note")
        self.disc, self.fellow = self._views = self._open.view, self._fellow.view
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        for eye in (self._open, self._fellow):
            self._row.addWidget(eye, 1)
            for view in self._views:
                eye.view.peeked.connect(view.set_bare)
        self.clear()

    def set_red_free(self, red_free: bool) -> None:
        for view in self._views:
            view.set_red_free(red_free)

    def clear(self) -> None:
        for eye in (self._open, self._fellow):
            eye.view.show_disc(None, None)
            eye.caption.clear()

    def show_eyes(self, context: DiscInContext, pixels: list[np.ndarray]) -> None:
        """Show a disc and its fellow. `pixels` has their photographs, in that order."""
        self._fellow.setVisible(context.fellow is not None)
        ways, is_left = QBoxLayout.Direction, context.disc.listed.eye == "left"
        self._row.setDirection(ways.RightToLeft if is_left else ways.LeftToRight)
        self._row.activate()  # so that each view is framed at its final size
        self.disc.show_disc(pixels[0], context.disc.finding.outlines)
        self._open.caption.setText(caption(context.disc) + (" (open)" if context.fellow else ""))
        if context.fellow:
            self.fellow.show_disc(pixels[1], context.fellow.finding.outlines)
            self._fellow.caption.setText(caption(context.fellow))
