"""The banner that offers to undo a lesson which moved other photographs' areas."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.messages import BANNER_COLOUR

_UNDONE = (
    "The lesson was undone. Your marks stay, but teach nothing until you let them back in "
    "on the Learning tab."
)


class ShiftBanner(QFrame):
    """Offers to undo or keep a lesson.

    It floats over the foot of its parent, so that the photograph does not move under the pen.
    """

    def __init__(self, session: Session, chores: Chores, menu: QMenu, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chores, self._under = session, chores, parent
        self.setObjectName("shift")
        self.setStyleSheet(f"#shift {{ background: {BANNER_COLOUR}; }}")
        self.text = theme.label()
        self.undo = add_action(menu, "Undo the lesson", "Ctrl+Alt+U", self._undo)
        self.keep = add_action(menu, "Keep the lesson", "Ctrl+Alt+Y", session.shifts.forget)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 10, 4)
        layout.addWidget(self.text, 1)
        for action in (self.undo, self.keep):
            layout.addWidget(action_button(action))
        parent.installEventFilter(self)
        session.shifts.changed.connect(self._show)
        self._show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        width = self._under.width()
        height = self.heightForWidth(width)
        self.setGeometry(0, self._under.height() - height, width, height)

    def _show(self) -> None:
        findings = self._session.shifts.findings.values()
        retrains = max((one.retrains for one in findings), default=0)
        what = f"the last {retrains} retrains" if retrains > 1 else "it"
        told = " ".join(str(one.shift) for one in findings)
        self.text.setText(f"{told} You can undo {what}, and your marks will stay.")
        for action in (self.undo, self.keep):
            action.setEnabled(bool(findings))
        self.setVisible(bool(findings))
        self._place()
        self.raise_()

    def _undo(self) -> None:
        undo = self._session.shifts.undoing()
        self._chores.start("Undoing", lambda _: undo(), lambda _: self._session.tell(_UNDONE))
