"""Shows the pictures that may hold text, so that the user can decide before they are exported."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QPushButton, QWidget

from drusenstudio.exchange.exporting.screening import Screening
from drusenstudio.gui import theme
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.study import Photo


class HeldBackDialog(QDialog):
    """Asks about each photograph in turn, and is accepted after the last."""

    def __init__(self, screening: Screening, photos: list[Photo], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Is there text in this picture?")
        self._screening, self._photos, self._place = screening, photos, 0
        self._lane, self._title = Lane(self), theme.label()
        self.whole, self.close_up = Pane("Reading…"), Pane()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.release = QPushButton("Not text: export it")
        self.blank = QPushButton("Text: blank it and export")
        self.hold = QPushButton("Leave this picture out")
        for button, is_text in ((self.release, False), (self.blank, True), (self.hold, None)):
            buttons.addButton(button, QDialogButtonBox.ButtonRole.ActionRole)
            button.setAutoDefault(False)
            button.clicked.connect(partial(self._decide, is_text))
        self.hold.setDefault(True)  # a stray Return must let nothing out
        about = (
            "The outlined parts may be text, such as a name. Scroll to zoom, and drag to move. "
            "If you can read anything outside the outlines, leave the picture out."
        )
        grid = QGridLayout(self)
        grid.addWidget(self._title, 0, 0, 1, 2)
        grid.addWidget(self.whole, 1, 0)
        grid.addWidget(self.close_up, 1, 1)
        grid.addWidget(theme.label(about, role="note"), 2, 0, 1, 2)
        grid.addWidget(buttons, 3, 0, 1, 2)
        grid.setRowStretch(1, 1)
        self.resize(1000, 600)
        buttons.rejected.connect(self.reject)
        self._lane.failed.connect(lambda error: self._title.setText(str(error)))
        self.finished.connect(lambda _: self._lane.close())
        self._show()

    def _show(self) -> None:
        photo = self._photos[self._place]
        self._title.setText(f"{self._place + 1} of {len(self._photos)}: {photo.name}")
        self._lane.forget()
        self._put(None)
        self._lane.submit(partial(self._screening.preview, photo), self._put)

    def _put(self, picture: np.ndarray | None) -> None:
        """Show a picture. Nothing can be let out until there is one to look at."""
        for pane in (self.whole, self.close_up):
            pane.draw(picture)
        for button in (self.release, self.blank):
            button.setEnabled(picture is not None)
        if picture is not None:
            rows, cols = self._screening.close_up(self._photos[self._place])
            self.whole.view.autoRange()
            self.close_up.view.setRange(
                QRectF(cols.start, rows.start, cols.stop - cols.start, rows.stop - rows.start)
            )

    def _decide(self, is_text: bool | None, *_: object) -> None:
        if is_text is not None:
            self._screening.decide(self._photos[self._place], is_text)
        if self._place + 1 == len(self._photos):
            self.accept()
        else:
            self._place += 1
            self._show()
