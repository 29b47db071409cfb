"""The Graders menu: who is working, and whether they are blinded."""

from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from drusenstudio.gui.chores import Chores
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action


class GradersMenu(QMenu):
    def __init__(self, session: Session, chores: Chores, parent: QWidget) -> None:
        super().__init__("G&raders", parent)
        self._session, self._study, self._owner = session, session.study, parent
        self._work_as = add_action(
            self, "Work as…", "Ctrl+U", lambda: self._ask_grader(blinded=False)
        )
        self._start_blinded = add_action(
            self, "Work blinded as…", "Ctrl+Shift+U", lambda: self._ask_grader(blinded=True)
        )
        self._blinded = add_action(self, "Blinded", "Ctrl+B", self._blind, checked=False)
        self._allow(busy=False)
        chores.busy_changed.connect(self._allow)
        session.study_changed.connect(lambda: self._blinded.setChecked(self._study.blinded))

    def _allow(self, busy: bool) -> None:
        """An import or an export must end as the grader who began it."""
        self._work_as.setEnabled(not busy)
        for action in (self._start_blinded, self._blinded):
            action.setEnabled(not busy and not self._study.read_only)

    def _ask_grader(self, blinded: bool) -> None:
        study, names = self._study, list(self._study.graders)
        name, chosen = QInputDialog.getItem(
            self._owner,
            "Work as",
            "Choose a grader, or type a new name:",
            names,
            names.index(study.grader),
        )

        def switch() -> None:
            study.grader = name
            if blinded:
                study.blinded = True

        if chosen:
            self._session.start_over(switch)

    def _blind(self) -> None:
        self._session.start_over(lambda: setattr(self._study, "blinded", self._blinded.isChecked()))
