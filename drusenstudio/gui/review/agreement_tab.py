"""The Agreement tab: two graders compared, and their differences settled."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from drusenstudio.analysis.agreement import Agreement, compare_graders
from drusenstudio.errors import DrusenStudioError
from drusenstudio.grading.settlement import Keep
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.fields import choice
from drusenstudio.gui.widgets.lesion_choice import LesionChoice
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import draw_difference
from drusenstudio.render.wording import agreement_rows
from drusenstudio.study import Photo

_SETTLEMENTS: dict[Keep, str] = {
    "first": "Keep the first's",
    "second": "Keep the second's",
    "both": "Keep what both marked",
    "either": "Keep what either marked",
}


_KEY = "Outlined: both. Green: only the first. Magenta: only the second."


class AgreementTab(QWidget):
    def __init__(self, session: Session, chores: Chores, menu: QMenu) -> None:
        super().__init__()
        self._session, self._study, self._chores = session, session.study, chores
        self._lane = Lane(self)
        self._agreement = Agreement([])
        self._shown: Photo | None = None
        self._compared: tuple[str, int] | None = None  # by whom, and at which revision
        self._settling = False
        self.graders = choice([]), choice([])
        self.lesion = LesionChoice(session, self)
        self.pane, self.note = Pane(), theme.label(role="note")
        self.figures, self.pairs = Table("Measure", "Value"), Table("Photograph", "Dice", "F1")
        self.history = Table("When (UTC)", "Who", "What", "")
        self.plot = plot(bottom="Mean area, mm²", left="First − second")
        self.pairs.sortByColumn(1, Qt.SortOrder.AscendingOrder)  # the worst first
        self.pairs.setSortingEnabled(True)
        menu.addSeparator()
        self.settlements = [
            add_action(menu, text, f"Alt+{number}", partial(self._settle, keep))
            for number, (keep, text) in enumerate(_SETTLEMENTS.items(), 1)
        ]
        self._show_pair(None)
        self._lay_out()
        self._lane.failed.connect(session.failed)
        for box in self.graders:
            box.activated.connect(self._compare)
        self.pairs.itemSelectionChanged.connect(self._open_pair)
        session.study_changed.connect(self._follow_study)
        session.lesions_changed.connect(self._follow_lesion)

    def _lay_out(self) -> None:
        left, names, right, buttons = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(), QGridLayout()
        for box in self.graders:
            names.addWidget(box)
        left.addWidget(self.lesion)
        left.addLayout(names)
        for widget in (self.figures, self.plot, self.pairs):
            left.addWidget(widget, 1)
        for place, action in enumerate(self.settlements):
            buttons.addWidget(action_button(action), 0, place)
        right.addWidget(self.pane, 4)
        right.addWidget(self.note)
        right.addLayout(buttons)
        right.addWidget(self.history, 1)
        layout = QHBoxLayout(self)
        layout.addLayout(left, 2)
        layout.addLayout(right, 3)

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def shut(self) -> None:
        self._lane.close()

    def _follow_study(self) -> None:
        """Settling changes neither grader's work, so the list stays where it is."""
        before, self._compared = self._compared, (self._study.grader, self._study.revision)
        settling, self._settling = self._settling, False
        if self.isVisible() and self._compared != before and not settling:
            self._list_graders()

    def _follow_lesion(self) -> None:
        if self.isVisible():
            self._list_graders()

    def showEvent(self, event: QEvent) -> None:
        self._list_graders()

    def hideEvent(self, event: QEvent) -> None:
        self._lane.forget()
        self._show_pair(None)

    def _list_graders(self) -> None:
        me = self._study.grader
        self._compared = me, self._study.revision
        names = [] if self._study.masking.graders else sorted(self._study.graders, key=me.__eq__)
        chosen = self._names if len(set(self._names) & set(names)) == 2 else [*names, me, me][:2]
        for box, name in zip(self.graders, chosen, strict=True):
            box.clear()
            box.addItems(names)
            box.setCurrentText(name)
        self._compare()

    @property
    def _names(self) -> tuple[str, str]:
        return self.graders[0].currentText(), self.graders[1].currentText()

    def _compare(self) -> None:
        self.pane.notice = ""
        self._show(Agreement([]))
        names, lesion = self._names, self._session.lesion
        if self._study.masking.graders or names[0] == names[1]:
            self._explain(
                "You are blinded, so other graders' work is hidden."
                if self._study.masking.graders
                else "Agreement needs two graders. Choose Graders, Work as, or merge a copy of this study."
            )
            return

        def work(progress: Progress) -> Agreement | str:
            try:
                return compare_graders(self._study, names, progress, lesion)
            except DrusenStudioError as error:
                return str(error)

        self._chores.start(
            "Comparing graders",
            work,
            partial(self._take, names, lesion),
        )

    def _take(self, names: tuple[str, str], lesion: str, found: Agreement | str) -> None:
        if not self.isVisible() or (names, lesion) != (self._names, self._session.lesion):
            return
        if isinstance(found, str):
            self._explain(found)
        else:
            self._show(found)

    def _explain(self, why_empty: str) -> None:
        self.pane.notice = why_empty
        self._show_pair(None)

    def _show(self, agreement: Agreement) -> None:
        self._agreement = agreement = Agreement([]) if self._study.masking.graders else agreement
        self._lane.forget()
        self._show_pair(None)
        self.pairs.fill([])
        self.figures.fill(agreement_rows(agreement) if agreement.pairs else [])
        self.pairs.fill(
            [
                (one.photo.name, *(x and round(x, 3) for x in (one.pixels.dice, one.regions.dice)))
                for one in agreement.pairs
            ]
        )
        areas = agreement.areas_mm2
        self.plot.clear()
        self.plot.plot(
            areas.mean(axis=1),
            areas[:, 0] - areas[:, 1],
            pen=None,
            symbol="o",
            symbolSize=7,
            symbolBrush=theme.ACCENT,
        )
        for name, level in vars(agreement.limits).items() if agreement.limits else ():
            self.plot.addLine(
                y=level, pen=pg.mkPen(theme.MUTED, dash=None if name == "bias" else [4, 4])
            )
        self.pairs.selectRow(0)

    def _open_pair(self) -> None:
        self._show_pair(None)
        names, lesion = self._names, self._agreement.lesion

        def work(photo: Photo) -> tuple[Photo, np.ndarray]:
            study, field = self._study, self._study.library.field(photo)
            first, second = (
                field.labels_to_working(study.answer(photo, grader=name, lesion=lesion).mask)
                for name in names
            )
            return photo, draw_difference(
                field.to_working(study.library.pixels(photo)), first, second
            )

        for row in self.pairs.selected():
            self._session.show(self._agreement.pairs[row].photo)
            self._lane.submit(partial(work, self._agreement.pairs[row].photo), self._show_pair)

    def _show_pair(self, found: tuple[Photo, np.ndarray] | None) -> None:
        self._shown = found[0] if found else None
        self.pane.draw(found[1] if found else None)
        self.pane.view.autoRange(padding=0)
        key = f"{_KEY} Settling covers every lesion." if len(self._session.lesions) > 1 else _KEY
        self.note.setText(key if found else "")
        self._show_history()
        for action in self.settlements:
            action.setEnabled(bool(found) and not self._study.read_only)

    def _show_history(self) -> None:
        events = self._study.history(self._shown) if self._shown else []
        self.history.fill(
            [
                (one.time[:19].replace("T", " "), one.grader, one.action, one.detail)
                for one in reversed(events)
            ]
        )

    def _settle(self, keep: Keep) -> None:
        names = self._names
        if photo := self._shown:
            self._settling = True
            self._chores.start(
                "Settling",
                lambda _: self._study.settle(photo, names, keep),
                lambda _: self._settled(photo),
            )

    def _settled(self, photo: Photo) -> None:
        self._show_history()
        if photo == self._shown:
            self.note.setText(f"{photo.name} is settled. Reopen it in Grading to refine it.")
