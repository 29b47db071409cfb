"""The Graders menu: who is working, what is hidden from them, and how the study is read."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from drusenstudio.gui.chores import Chores
from drusenstudio.gui.review.reading_dialog import ReadingDialog
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.messages import open_dialog

_SWITCHES = {
    "graders": ("Hide other graders' work", "Ctrl+Shift+O"),
    "model": ("Hide the model", "Ctrl+Shift+B"),
    "identity": ("Hide subjects, dates and file names", "Ctrl+Shift+H"),
}


class GradersMenu(QMenu):
    """Each change clears the screen first, so that nothing stays in view that is to be hidden."""

    def __init__(self, session: Session, chores: Chores, parent: QWidget) -> None:
        super().__init__("G&raders", parent)
        self._session, self._study, self._owner = session, session.study, parent
        self._work_as = add_action(self, "Work as…", "Ctrl+U", partial(self._ask_grader, False))
        self._start_blinded = add_action(
            self, "Work blinded as…", "Ctrl+Shift+U", partial(self._ask_grader, True)
        )
        self._set_up = add_action(self, "Set up double reading…", "Ctrl+D", self._ask_set_up)
        self.addSeparator()
        self._switches = {
            switch: add_action(self, text, keys, partial(self._flip, switch), checked=False)
            for switch, (text, keys) in _SWITCHES.items()
        }
        self._blinded = add_action(
            self, "Blinded: hide other graders and the model", "Ctrl+B", self._blind, checked=False
        )
        self._allow(busy=False)
        chores.busy_changed.connect(self._allow)
        session.study_changed.connect(self._show_masking)

    def _show_masking(self) -> None:
        self._blinded.setChecked(self._study.blinded)
        for switch, on in vars(self._study.masking).items():
            self._switches[switch].setChecked(on)

    def _allow(self, busy: bool) -> None:
        """Disable the menu during a task, since it must end as the grader who began it."""
        self._work_as.setEnabled(not busy)
        for action in (self._start_blinded, self._set_up, self._blinded, *self._switches.values()):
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
        blinded = self._blinded.isChecked()
        self._session.start_over(partial(setattr, self._study, "blinded", blinded))

    def _flip(self, switch: str) -> None:
        masking = replace(self._study.masking, **{switch: self._switches[switch].isChecked()})
        self._session.start_over(partial(self._study.mask, self._study.grader, masking))

    def _ask_set_up(self) -> None:
        dialog = ReadingDialog(self._study, self._owner)
        open_dialog(dialog, partial(self._session.start_over, dialog.apply))
