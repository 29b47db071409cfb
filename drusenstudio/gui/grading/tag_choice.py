"""Asks the grader whether to believe a DICOM tag or the picture, where the two disagree."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from drusenstudio.exchange.choices import Choices
from drusenstudio.grading.details import PICTURE, TAG
from drusenstudio.grading.geometry import Geometry
from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.render.wording import sentence


class TagChoice(QWidget):
    """Shows one question at a time, the scale's first. With none, it warns of an uncertain scale."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.text = theme.label()
        self.text.setStyleSheet(f"color: {theme.WARNING}")
        self.buttons = {source: QPushButton(f"Use the {source}") for source in (TAG, PICTURE)}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.text, 0, 0, 1, 2)
        for column, (source, button) in enumerate(self.buttons.items()):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(partial(self._choose, source))
            grid.addWidget(button, 1, column)

    @property
    def _geometry(self) -> Geometry:
        return self._session.sheet.geometry if self._session.sheet else Geometry()

    def refresh(self) -> None:
        """Show what is in doubt about the sheet on screen, or hide if nothing is."""
        geometry = self._geometry
        question = geometry.scale_question or geometry.side_question
        words = question or geometry.scale_caveat
        self.text.setText(sentence(words) if words else "")
        self.setVisible(bool(words))
        for button in self.buttons.values():
            button.setVisible(bool(question))

    def _choose(self, source: str) -> None:
        geometry = self._geometry
        choices = (
            Choices(scale_from=source) if geometry.scale_question else Choices(side_from=source)
        )
        self._session.change(
            partial(self._session.study.describe, **choices.detail_changes(geometry))
        )
