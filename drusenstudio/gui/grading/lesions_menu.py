"""The Lesions menu: which lesions the study grades, and which of them is being painted."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.labels import BUILT_IN_LESIONS, DRUSEN
from drusenstudio.render.wording import capitalised

_KEYS = [f"{held}F{number}" for held in ("", "Shift+", "Ctrl+") for number in range(5, 13)]


class LesionsDialog(QDialog):
    """Ticks the lesions to grade, and takes the name of a new one."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lesions to grade")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self.items = session, {}
        listed, self.own = QListWidget(), QLineEdit(placeholderText="Or name one of your own")
        for lesion in dict.fromkeys([*BUILT_IN_LESIONS, *session.colours]):
            self.items[lesion] = item = QListWidgetItem(capitalised(lesion), listed)
            on = lesion in session.lesions
            item.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
        self.items[DRUSEN].setFlags(Qt.ItemFlag.NoItemFlags)
        listed.setStyleSheet(f"::indicator:unchecked {{ border: 1px solid {theme.MUTED}; }}")
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        note = "Turning a lesion off hides it. Its marks and approved masks are kept."
        layout = QVBoxLayout(self)
        for widget in (listed, self.own, theme.label(note, "note"), buttons):
            layout.addWidget(widget)
        self.accepted.connect(self._apply)

    def _apply(self) -> None:
        ticked = Qt.CheckState.Checked
        lesions = [lesion for lesion, item in self.items.items() if item.checkState() == ticked]
        self._session.turn_on_only([*lesions, *filter(None, [self.own.text().strip()])])


class LesionsMenu(QMenu):
    """A lesion keeps its key for as long as the study lasts."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Lesi&ons", parent)
        self._session, self._group = session, QActionGroup(self)
        self.choosers: dict[str, QAction] = {}
        add_action(
            self, "Lesions to grade…", "Ctrl+Shift+Y", lambda: LesionsDialog(session, parent).open()
        ).setEnabled(not session.study.read_only)
        self.leave_out = add_action(self, "Grade this lesion here, or not", "Alt+N", self._toggle)
        self.addSeparator()
        session.lesions_changed.connect(self._show)
        self._show()

    def _toggle(self) -> None:
        if sheet := self._session.sheet:
            self._session.tick(sheet.lesion, not sheet.grades(sheet.chosen))

    def _show(self) -> None:
        session, several = self._session, len(self._session.lesions) > 1
        self.leave_out.setVisible(several)
        for place, (lesion, colour) in enumerate(session.colours.items()):
            if lesion not in self.choosers:
                self.choosers[lesion] = add_action(
                    self,
                    capitalised(lesion),
                    _KEYS[place] if place < len(_KEYS) else "",
                    partial(session.choose, lesion),
                    theme.icon("circle", colour),
                    checked=False,
                )
                self._group.addAction(self.choosers[lesion])
            self.choosers[lesion].setVisible(several and lesion in session.lesions)
        self.choosers[session.lesion].setChecked(True)
