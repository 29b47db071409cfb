"""The Graders menu: who is working, and whether they are blinded."""

from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from drusenstudio.gui.actions import add_action
from drusenstudio.gui.session import Session


class GradersMenu(QMenu):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("G&raders", parent)
        self._session, self._study, self._owner = session, session.study, parent
        add_action(self, "Work as…", "Ctrl+U", lambda: self._ask_grader(blinded=False))
        start_blinded = add_action(
            self, "Work blinded as…", "Ctrl+Shift+U", lambda: self._ask_grader(blinded=True)
        )
        self._blinded = add_action(self, "Blinded", "Ctrl+B", self._blind, checked=False)
        for action in (start_blinded, self._blinded):
            action.setEnabled(not self._study.read_only)
        session.study_changed.connect(lambda: self._blinded.setChecked(self._study.blinded))

    def _ask_grader(self, blinded: bool) -> None:
        study, names = self._study, self._study.graders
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
