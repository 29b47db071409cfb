"""What the Grading tab shows and offers from the other visits of the open photograph's eye."""

from contextlib import suppress
from functools import partial

from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from drusenstudio.analysis.progression import eye_notes
from drusenstudio.analysis.starting_points import Carried, carry_forward, previous_grading
from drusenstudio.errors import StudyError
from drusenstudio.gui import theme
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.render.wording import sentence
from drusenstudio.study import Photo


class EyePanel(QWidget):
    """Warns where a photograph does not share its eye's grid, and offers the previous visit's mask.

    It takes no room while it has nothing to say. Its action is added to `menu`.
    """

    def __init__(self, session: Session, menu: QMenu) -> None:
        super().__init__()
        self._session = session
        self._looking, self._carrying = Lane(self), Lane(self)
        self.note = theme.label()
        self.note.setStyleSheet(f"color: {theme.WARNING}")
        self.start = add_action(menu, "Start from the previous visit", "Ctrl+Shift+V", self._carry)
        self.button = action_button(self.start)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.note)
        layout.addWidget(self.button)
        for lane in (self._looking, self._carrying):
            session.adopt(lane)
        session.photo_changed.connect(self._clear)
        session.measured.connect(self._look)
        self._clear()

    def _clear(self) -> None:
        self._looking.forget()
        self._carrying.forget()
        self._show(([], False))

    def _look(self) -> None:
        session = self._session
        if sheet := session.sheet:
            asked = sheet.photo, sheet.lesion, session.can_paint
            self._looking.submit(partial(self._find, *asked), self._show)

    def _find(self, photo: Photo, lesion: str, can_paint: bool) -> tuple[list[str], bool]:
        study, notes = self._session.study, []
        with suppress(StudyError):  # there is no previous visit, or the photograph has been removed
            approved = study.approval(photo) is not None
            notes = eye_notes(study, photo, study.grading.geometry(photo), approved)
            return notes, can_paint and bool(previous_grading(study, photo, lesion))
        return notes, False

    def _show(self, found: tuple[list[str], bool]) -> None:
        notes, offered = found
        self.note.setText(" ".join(map(sentence, notes)))
        self.note.setVisible(bool(notes))
        self.button.setVisible(offered)
        self.setVisible(bool(notes) or offered)

    def _carry(self) -> None:
        session = self._session
        if session.can_paint and (photo := session.photo):
            work = partial(carry_forward, session.study, photo, session.lesion)
            self._carrying.submit(work, self._lay)

    def _lay(self, carried: Carried) -> None:
        grading = self._session.study.grading
        if self._session.change(
            lambda photo: grading.start_from(photo, carried.mask, carried.saw, carried.lesion)
        ):
            self._session.tell(
                f"The outlines are now those of {carried.source.title}. "
                "Correct them with the usual tools, or undo."
            )
