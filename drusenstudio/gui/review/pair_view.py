"""One photograph as two graders read it, with the buttons that settle their differences."""

from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSizePolicy, QTabWidget, QVBoxLayout, QWidget

from drusenstudio.grading.questions import Value
from drusenstudio.grading.result import Answer, Result
from drusenstudio.grading.settlement import Clash, Keep
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.review.settle_dialog import SettleDialog
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action, name_action
from drusenstudio.gui.widgets.messages import open_dialog
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.render.overlay import draw_difference
from drusenstudio.render.wording import stage_in_words
from drusenstudio.study import Photo, Study

_SETTLEMENTS: dict[Keep, str] = {
    "first": "Keep {0}'s",
    "second": "Keep {1}'s",
    "both": "Keep the overlap",
    "either": "Keep the union",
}
_NOBODY = "the first", "the second"


class _Shown(NamedTuple):
    """`rows` hold a heading and what each grader said under it."""

    photo: Photo
    graders: tuple[str, str]
    plain: np.ndarray
    marked: np.ndarray
    rows: list[tuple[str, ...]]
    clashes: list[Clash]


def _read(study: Study, photo: Photo, graders: tuple[str, str], lesion: str) -> _Shown:
    """Draw the two graders' masks over the photograph, and list what each of them said."""
    field = study.library.field(photo)
    answers = [study.answer(photo, grader=name, lesion=lesion) for name in graders]
    # A lesion that a grader has not graded would otherwise show the model's mask as theirs.
    masks = [field.labels_to_working(one.mask & one.approved) for one in answers]
    plain = field.to_working(study.library.pixels(photo))
    clashes = study.clashes(photo, graders)
    rows = list(zip(("Stage", f"Area of {lesion}"), *map(_figures, answers), strict=True))
    clashing = [clash.question for clash in clashes]
    questions = study.grading.form.questions(retired=True)
    for question in sorted(questions, key=lambda one: one not in clashing):
        values = [one.observed.get(question.name) for one in answers]
        if any(value != question.checked(None) for value in values):
            rows.append((question.label, *map(question.in_words, values)))
    return _Shown(photo, graders, plain, draw_difference(plain.copy(), *masks), rows, clashes)


def _figures(answer: Answer) -> tuple[str, str]:
    """A reading's stage and area, in words."""
    if not answer.approved:
        return "–", "not graded"
    result = Result.of(answer)
    if not result.gradable:
        return "Cannot be graded", "–"
    area = result.grid.total.area_mm2 if result.grid else None
    stage = stage_in_words(result.stage) if result.stage else "–"
    return stage, f"{result.field_fraction:.2%} of the field" if area is None else f"{area:.2f} mm²"


class PairView(QWidget):
    """Adds the four ways to settle to `menu`. They work only while a photograph is shown."""

    def __init__(self, session: Session, chores: Chores, menu: QMenu) -> None:
        super().__init__()
        self._session, self._study, self._chores = session, session.study, chores
        self.lane = Lane(self)
        self._shown: _Shown | None = None
        self.pane, self.note = Pane(), theme.label(role="note")
        self.answers = Table("", "", "")
        self.history = Table("When (UTC)", "Who", "What", "")
        menu.addSeparator()
        self.settlements = [
            add_action(menu, text, f"Alt+{number}", partial(self._ask, keep))
            for number, (keep, text) in enumerate(_SETTLEMENTS.items(), 1)
        ]
        self._bare = add_action(
            menu, "Hide both graders' outlines", "Alt+0", self._draw, None, False
        )
        self._lay_out()
        self.clear()
        self.lane.failed.connect(session.failed)

    def _lay_out(self) -> None:
        key, buttons, below = QHBoxLayout(), QHBoxLayout(), QTabWidget(documentMode=True)
        key.addWidget(self.note, 1)
        key.addWidget(action_button(self._bare, "Hide outlines"))
        for action in self.settlements:
            button = action_button(action)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # long names
            buttons.addWidget(button)
        below.tabBar().setDrawBase(False)
        below.addTab(self.answers, "Answers")
        below.addTab(self.history, "History")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.pane, 5)
        layout.addLayout(key)
        layout.addLayout(buttons)
        layout.addWidget(below, 2)

    def clear(self, notice: str = "") -> None:
        """Show no photograph, and say why."""
        self.lane.forget()
        self.pane.notice = notice
        self._show(None)

    def open(self, photo: Photo, graders: tuple[str, str], lesion: str) -> None:
        """Show two graders' approvals of a photograph, which also becomes the session's."""
        self.clear()
        self._session.show(photo)
        self.lane.submit(partial(_read, self._study, photo, graders, lesion), self._show)

    def _show(self, shown: _Shown | None) -> None:
        self._shown = shown
        self._draw()
        self.pane.view.autoRange(padding=0)
        first, second = shown.graders if shown else _NOBODY
        key = f"Outlined: both. Green: only {first}. Magenta: only {second}."
        if len(self._session.lesions) > 1:
            key += " Settling covers every lesion."
        self.note.setText(key if shown else "")
        self.answers.setHorizontalHeaderLabels(["", *(shown.graders if shown else ("", ""))])
        self.answers.fill(shown.rows if shown else [])
        self._show_history()
        self._bare.setEnabled(bool(shown))
        for action, text in zip(self.settlements, _SETTLEMENTS.values(), strict=True):
            name_action(action, text.format(first, second))
            action.setEnabled(bool(shown) and not self._study.read_only)

    def _draw(self) -> None:
        shown = self._shown
        self.pane.draw(shown and (shown.plain if self._bare.isChecked() else shown.marked))

    def _show_history(self) -> None:
        events = self._study.history(self._shown.photo) if self._shown else []
        self.history.fill(
            [
                (one.time[:19].replace("T", " "), one.grader, one.action, one.detail)
                for one in reversed(events)
            ]
        )

    def _ask(self, keep: Keep) -> None:
        """Settle at once, unless answers clash or the present grader is one of the two."""
        if (shown := self._shown) is None:
            return
        me = self._study.grader
        if not shown.clashes and me not in shown.graders:
            self._settle(shown, keep, {}, me)
            return
        title = f"{self._study.title(shown.photo)}: {_in_a_sentence(keep, shown.graders)}"
        dialog = SettleDialog(title, shown.graders, shown.clashes, me, self)
        # Beside the photograph, which the settler needs to see.
        dialog.adjustSize()
        dialog.move(self.mapToGlobal(QPoint(-dialog.width() - 12, 60)))
        open_dialog(dialog, lambda: self._settle(shown, keep, dialog.answers(), dialog.settler))

    def _settle(self, shown: _Shown, keep: Keep, answers: dict[str, Value], settler: str) -> None:
        study, photo = self._study, shown.photo

        def work(_: object) -> None:
            with study.graders.working_as(settler), study.grading.edits.recording(photo):
                study.settle(photo, shown.graders, keep, answers)

        def done(_: None) -> None:
            self._show_history()
            self._session.tell(
                f"{study.title(photo)} is settled. {settler} can reopen it in Grading to refine it."
            )

        self._chores.start("Settling", work, done)


def _in_a_sentence(keep: Keep, graders: tuple[str, str]) -> str:
    return {
        "first": f"keeping {graders[0]}'s outlines",
        "second": f"keeping {graders[1]}'s outlines",
        "both": "keeping what both marked",
        "either": "keeping what either marked",
    }[keep]
