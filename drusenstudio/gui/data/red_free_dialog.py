"""Asks which of some grey pictures are red-free photographs."""

from functools import partial
from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QWidget,
)

from drusenstudio.fundus.reading import read_photo
from drusenstudio.gui import theme
from drusenstudio.gui.jobs import Lane

_PREVIEW_PX = 420
_ABOUT = (
    "These grey pictures were not added, because they show no bright disc. Infrared and "
    "autofluorescence pictures would give wrong numbers. Tick only those that are red-free "
    "photographs."
)


def _preview(file: Path) -> QImage:
    image = Image.fromarray(read_photo(file))
    image.thumbnail((_PREVIEW_PX, _PREVIEW_PX))
    return QImage(image.tobytes(), *image.size, 3 * image.width, QImage.Format.Format_RGB888).copy()


class RedFreeDialog(QDialog):
    """Lists `files` with none ticked, and shows the selected one."""

    def __init__(self, files: list[Path], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Are these red-free photographs?")
        self._files, self._lane = files, Lane(self)
        self.list = QListWidget()
        self.list.setMinimumWidth(380)
        self._items = [QListWidgetItem(f"{one.parent.name}/{one.name}", self.list) for one in files]
        self._tick_all(Qt.CheckState.Unchecked)
        self.picture = theme.label()
        self.picture.setFixedSize(_PREVIEW_PX, _PREVIEW_PX)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.all_button = QPushButton("Tick all", autoDefault=False)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.add_button = buttons.addButton(
            "Add as red-free", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.add_button.setEnabled(False)
        grid = QGridLayout(self)
        grid.addWidget(theme.label(_ABOUT), 0, 0, 1, 2)
        grid.addWidget(self.list, 1, 0)
        grid.addWidget(self.picture, 1, 1)
        grid.addWidget(self.all_button, 2, 0, Qt.AlignmentFlag.AlignLeft)
        grid.addWidget(buttons, 2, 1)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.all_button.clicked.connect(lambda: self._tick_all(Qt.CheckState.Checked))
        self.list.itemChanged.connect(lambda _: self.add_button.setEnabled(bool(self.ticked())))
        self.list.currentRowChanged.connect(self._show)
        self._lane.failed.connect(lambda error: self.picture.setText(str(error)))
        self.finished.connect(lambda _: self._lane.close())
        self.list.setCurrentRow(0)

    def ticked(self) -> list[Path]:
        pairs = zip(self._files, self._items, strict=True)
        return [file for file, item in pairs if item.checkState() == Qt.CheckState.Checked]

    def _tick_all(self, state: Qt.CheckState) -> None:
        for item in self._items:
            item.setCheckState(state)

    def _show(self, row: int) -> None:
        self._lane.forget()
        self.picture.setText("Reading…")
        self._lane.submit(
            partial(_preview, self._files[row]),
            lambda image: self.picture.setPixmap(QPixmap.fromImage(image)),
        )
