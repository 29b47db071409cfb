"""Asks what to export."""

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.formats import FORMATS
from drusenstudio.gui.widgets.fields import choice

_SPLIT = 70, 15, 15


class ExportDialog(QDialog):
    def __init__(self, graders: list[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._graders = [None, *graders]
        self.format = choice(FORMATS.values())
        self.grader = choice(["The grading that decides", *graders])
        self.unapproved = QCheckBox("Add unapproved predictions, marked as such")
        self.identified = QCheckBox("Keep file names, subjects, dates and any text in the pictures")
        self.split = QCheckBox(
            "Split subjects into training, validation and test, {}/{}/{}".format(*_SPLIT)
        )
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("Format", self.format)
        form.addRow("Whose gradings", self.grader)
        for widget in (self.unapproved, self.identified, self.split, buttons):
            form.addRow(widget)

    def chosen(self) -> tuple[str, Options]:
        """The format's name, and the options."""
        options = Options(
            unapproved=self.unapproved.isChecked(),
            identified=self.identified.isChecked(),
            grader=self._graders[self.grader.currentIndex()],
            split=_SPLIT if self.split.isChecked() else None,
        )
        return list(FORMATS)[self.format.currentIndex()], options
