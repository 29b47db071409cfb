"""The grader's say in what is learnt: freezing the model, and whose gradings teach."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action

_OF_TEACHERS = (
    "The others' gradings are kept and exported as before. Their marks still refine the "
    "photograph that they are on."
)


class TeachersDialog(QDialog):
    """Asks whose gradings the model may learn from."""

    def __init__(self, graders: list[str], teachers: list[str] | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Whose gradings teach")
        self.everyone, self.names = QCheckBox("Every grader, and any who join"), QListWidget()
        for name in graders:
            teaches = teachers is None or name in teachers
            item = QListWidgetItem(name, self.names)
            item.setCheckState(Qt.CheckState.Checked if teaches else Qt.CheckState.Unchecked)
        self.everyone.toggled.connect(self.names.setDisabled)
        self.everyone.setChecked(teachers is None)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for widget in (self.everyone, self.names, theme.label(_OF_TEACHERS, "note"), buttons):
            layout.addWidget(widget)

    def chosen(self) -> list[str] | None:
        """The ticked names, or None for every grader."""
        if self.everyone.isChecked():
            return None
        items = map(self.names.item, range(self.names.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]


class LearningControls(QWidget):
    """Buttons that freeze the model and choose who teaches it, beside a note of both."""

    def __init__(self, session: Session, chores: Chores, menu: QMenu) -> None:
        super().__init__()
        self._study, self._chores = session.study, chores
        self.freeze = add_action(
            menu, "Freeze the model", "Ctrl+Shift+F", self._freeze, "snowflake", checked=False
        )
        self.choose = add_action(menu, "Whose gradings teach…", "Ctrl+Shift+W", self._ask_teachers)
        self.note = theme.label(wrap=False)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for action in (self.freeze, self.choose):
            layout.addWidget(action_button(action))
        layout.addWidget(self.note, 1)
        session.study_changed.connect(self._show)

    def _show(self) -> None:
        learning = self._study.learning
        for action in (self.freeze, self.choose):
            action.setEnabled(not self._study.read_only)
        frozen, teachers = learning.frozen, learning.teachers
        self.freeze.setChecked(frozen)
        who = "every grader" if teachers is None else ", ".join(teachers) or "nobody"
        waiting = "Frozen: new labels are kept, and teach when you unfreeze it. " if frozen else ""
        self.note.setText(f"{waiting}Taught by {who}.")
        self.note.setStyleSheet(f"color: {theme.WARNING if frozen else theme.MUTED}")

    def _freeze(self) -> None:
        """Freeze or unfreeze in the background, since that waits for a running retrain."""
        frozen = self.freeze.isChecked()
        self._chores.start(
            "Freezing" if frozen else "Unfreezing",
            lambda _: setattr(self._study.learning, "frozen", frozen),
        )

    def _ask_teachers(self) -> None:
        learning = self._study.learning
        dialog = TeachersDialog(list(self._study.graders), learning.teachers, self)
        if dialog.exec():
            chosen = dialog.chosen()
            self._chores.start("Choosing teachers", lambda _: setattr(learning, "teachers", chosen))
        dialog.deleteLater()
