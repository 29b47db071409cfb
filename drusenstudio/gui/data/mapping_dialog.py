"""Asks what the values and labels in a set of masks mean, and shows each on a photograph."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QPushButton,
    QWidget,
)

from drusenstudio.exchange.importing.masks.mask_set import MaskSet
from drusenstudio.exchange.importing.masks.model import NO_LESION
from drusenstudio.exchange.importing.masks.preview import preview
from drusenstudio.gui import theme
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.labels import BUILT_IN_LESIONS

_PREVIEW = 420, 520  # rows and columns


class MappingDialog(QDialog):
    """Gives `masks` their meanings as they are chosen. It can be accepted once all have one."""

    def __init__(self, masks: MaskSet, lesions: list[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("What do the masks show?")
        self._masks, self._classes = masks, list(masks.classes.values())
        self._lane, self._turn = Lane(self), 0
        self.table = Table("Value or label", "Found in", "Meaning")
        self.table.fill([(one.name, one.found_in, "") for one in self._classes])
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 14)
        self.table.setMinimumWidth(600)
        choices = list(dict.fromkeys([*lesions, *BUILT_IN_LESIONS, *NO_LESION]))
        self.meanings = [self._chooser(row, choices) for row in range(len(self._classes))]
        self.picture, self._caption = theme.label(), theme.label(role="note")
        self.picture.setFixedSize(*_PREVIEW[::-1])
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._next = QPushButton("Another photograph", autoDefault=False)
        self._outcome = theme.label()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.add_button = buttons.addButton(
            "Add as approved", QDialogButtonBox.ButtonRole.AcceptRole
        )
        about = (
            "Select a row to see where it lies, and choose its meaning or type the name of your own "
            "lesion. Background cuts a hole in a lesion. What is left out changes nothing."
        )
        grid = QGridLayout(self)
        grid.addWidget(theme.label(about), 0, 0, 1, 3)
        grid.addWidget(self.table, 1, 0, 2, 1)
        grid.addWidget(self.picture, 1, 1, 1, 2)
        grid.addWidget(self._caption, 2, 1)
        grid.addWidget(self._next, 2, 2, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self._outcome, 3, 0)
        grid.addWidget(buttons, 3, 1, 1, 2)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._lane.failed.connect(lambda error: self.picture.setText(str(error)))
        self._next.clicked.connect(self._show_next)
        self.table.itemSelectionChanged.connect(self._show)
        self.finished.connect(lambda _: self._lane.close())
        first = [
            *masks.unexplained,
            *(one.name for one in self._classes if one.meaning not in NO_LESION),
        ]
        self.table.selectRow(list(masks.classes).index(first[0]) if first else 0)
        self._update()

    def _chooser(self, row: int, choices: list[str]) -> QComboBox:
        box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        box.addItems(choices)
        box.setCurrentIndex(-1)
        box.setEditText(self._classes[row].meaning or "")
        if field := box.lineEdit():
            field.setPlaceholderText("Choose…")
        box.editTextChanged.connect(partial(self._choose, row))
        box.installEventFilter(self)
        self.table.setCellWidget(row, 2, box)
        return box

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ignore the wheel, since scrolling past a row must not change its meaning."""
        return event.type() == QEvent.Type.Wheel or super().eventFilter(watched, event)

    def _choose(self, row: int, meaning: str) -> None:
        self._masks.choose_meanings({self._classes[row].name: meaning})
        self.table.selectRow(row)
        self._update()

    def _update(self) -> None:
        unexplained, lesions = self._masks.unexplained, self._masks.lesions
        self.add_button.setEnabled(bool(lesions) and not unexplained)
        if unexplained:
            self._outcome.setText(f"Still to choose: {', '.join(unexplained)}")
        else:
            graded = ", ".join(lesions) or "none"
            self._outcome.setText(f"Lesions graded: {graded}. Any other stays not graded.")

    def _show_next(self) -> None:
        self._turn += 1
        self._show()

    def _show(self) -> None:
        if not (rows := self.table.selected()):
            return
        one = self._classes[rows[0]]
        self._lane.forget()
        self._next.setEnabled(len(one.photos) > 1)
        if not one.photos:
            self._caption.clear()
            self.picture.setText("It is drawn on none of these photographs.")
            return
        photo = one.photos[self._turn % len(one.photos)]
        self._caption.setText(f"{one.name} on {photo.name}")
        self.picture.setText("Reading…")
        self._lane.submit(partial(preview, self._masks, one.name, photo, _PREVIEW), self._put)

    def _put(self, pixels: np.ndarray) -> None:
        rows, cols = pixels.shape[:2]
        image = QImage(pixels.data, cols, rows, pixels.strides[0], QImage.Format.Format_RGB888)
        self.picture.setPixmap(QPixmap.fromImage(image))
