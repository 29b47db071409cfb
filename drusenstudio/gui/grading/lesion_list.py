"""The study's lesions beside the canvas: which is being painted, and what each measures."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from drusenstudio.grading.result import NOT_GRADED
from drusenstudio.gui import theme
from drusenstudio.gui.grading.lesions_menu import LesionsMenu
from drusenstudio.gui.session import Session
from drusenstudio.gui.sheet import Layer, Sheet
from drusenstudio.gui.widgets.actions import action_button

_BUTTON = f"""
QPushButton {{ text-align: left; padding: 2px 4px; border: 1px solid transparent; }}
QPushButton:checked {{ border-color: {theme.ACCENT}; }}
"""


class _Row(QWidget):
    def __init__(self, session: Session, menu: LesionsMenu, lesion: str) -> None:
        super().__init__()
        self.button = action_button(menu.choosers[lesion])
        self.button.setStyleSheet(_BUTTON)
        self.button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.button.clicked.connect(partial(self.button.setChecked, True))
        self.state, self.tick = theme.label(wrap=False), QCheckBox()
        self.state.setFixedWidth(92)
        self.state.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.tick.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tick.setToolTip("Approval grades this lesion. Untick it to leave it not graded.")
        self.tick.clicked.connect(lambda: session.tick(lesion, self.tick.isChecked()))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.button, 1)
        layout.addWidget(theme.label(menu.choosers[lesion].shortcut().toString(), "note", False))
        layout.addWidget(self.state)
        layout.addWidget(self.tick)


class LesionList(QWidget):
    """It hides in a study of drusen alone."""

    def __init__(self, session: Session, menu: LesionsMenu, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._menu, self._layout = session, menu, QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 4)
        self._layout.setSpacing(0)
        self.rows: dict[str, _Row] = {}
        session.lesions_changed.connect(self._list)
        session.measured.connect(self._show)
        session.sheet_changed.connect(self._show)
        self._list()

    def _list(self) -> None:
        session = self._session
        for lesion in session.colours:
            if lesion not in self.rows:
                self.rows[lesion] = _Row(session, self._menu, lesion)
                self._layout.addWidget(self.rows[lesion])
            self.rows[lesion].setVisible(lesion in session.lesions)
        self.setVisible(len(session.lesions) > 1)

    def _show(self) -> None:
        sheet, writable = self._session.sheet, not self._session.study.read_only
        for lesion, row in self.rows.items():
            layer = sheet.layers.get(lesion) if sheet else None
            row.state.setText(_state(sheet, layer) if sheet and layer else "")
            row.state.setStyleSheet(
                f"color: {theme.GOOD if layer and layer.approved else theme.WARNING}"
            )
            row.tick.setChecked(bool(sheet and layer and sheet.grades(layer)))
            row.tick.setEnabled(bool(layer and not layer.approved and writable))


def _state(sheet: Sheet, layer: Layer) -> str:
    """A lesion's area in the grid, or that it is not graded."""
    if not sheet.grades(layer) or (sheet.approval and not (layer.approved or layer.painted)):
        return NOT_GRADED
    area = layer.result.grid.total.area_mm2 if layer.result and layer.result.grid else None
    return "–" if area is None else f"{area:.2f} mm²"
