"""Asks for details to give to several photographs at once."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from drusenstudio.errors import InputError
from drusenstudio.grading.details import TEXTS, Details
from drusenstudio.gui import theme
from drusenstudio.study import Listing
from drusenstudio.tables import parse_number

_FIELDS = {
    "subject": ("Subject", ""),
    "eye": ("Eye", "right or left"),
    "visit": ("Visit", "a number or a label"),
    "date": ("Date", "such as 2024-02-01"),
    "um_per_px": ("Scale, µm per pixel", ""),
    "field_angle_deg": ("Field angle, degrees", ""),
}
_ABOUT = "Only the ticked details change. One that is ticked and left empty is cleared."


class DetailsDialog(QDialog):
    """It starts with whatever all of `rows` share, and can be accepted once the changes are valid."""

    def __init__(self, rows: Sequence[Listing], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Edit details")
        self.setMinimumWidth(460)
        self._rows = rows
        self.ticks: dict[str, QCheckBox] = {}
        self.fields: dict[str, QLineEdit] = {}
        form = QFormLayout(self)
        which = rows[0].title if len(rows) == 1 else f"{len(rows):,} photographs"
        form.addRow(theme.label(which, "heading"))
        for name in _FIELDS:
            self._add_field(form, name)
        self.problem = theme.label()
        self.problem.setStyleSheet(f"color: {theme.WARNING}")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.apply = buttons.addButton("Apply", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        for widget in (theme.label(_ABOUT, "note"), self.problem, buttons):
            form.addRow(widget)
        self._check()

    def _present(self, name: str) -> set[str]:
        return {getattr(row, name) for row in self._rows} if name in TEXTS else {""}

    def _add_field(self, form: QFormLayout, name: str) -> None:
        (label, hint), present = _FIELDS[name], self._present(name)
        tick, field = QCheckBox(label), QLineEdit(placeholderText=hint)
        if len(present) == 1:
            field.setText(present.pop())
        else:
            field.setPlaceholderText("these differ")
        field.textEdited.connect(lambda _: tick.setChecked(True))
        field.textEdited.connect(self._check)
        tick.toggled.connect(self._check)
        self.ticks[name], self.fields[name] = tick, field
        form.addRow(tick, field)

    def changes(self) -> dict[str, Any]:
        """The ticked details, as `Study.describe` takes them. Raises InputError for a bad one."""
        changes: dict[str, Any] = {}
        for name, field in self.fields.items():
            if self.ticks[name].isChecked():
                text = field.text().strip()
                changes[name] = text if name in TEXTS else _number(text)
        Details.checked(**changes)
        return changes

    def _check(self) -> None:
        try:
            changes = self.changes()
        except InputError as error:
            self.problem.setText(str(error))
            self.apply.setEnabled(False)
            return
        subjects = self._present("subject") - {""}
        merging = "subject" in changes and len(subjects) > 1
        warning = f"These now belong to {len(subjects):,} different subjects."
        self.problem.setText(warning if merging else "")
        self.apply.setEnabled(bool(changes))


def _number(text: str) -> float | None:
    return parse_number(text) if text else None
