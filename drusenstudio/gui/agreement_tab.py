"""The Agreement tab: two graders compared, and their differences settled."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QInputDialog, QMenu, QVBoxLayout, QWidget

from drusenstudio.errors import DrusenStudioError
from drusenstudio.gui import theme
from drusenstudio.gui.actions import action_button, add_action
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.fields import choice
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.pane import Pane
from drusenstudio.gui.session import Session
from drusenstudio.gui.tables import Table
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import draw_difference
from drusenstudio.study.graders import Agreement, approved_answers, compare_graders, settle
from drusenstudio.study.photos import Photo

_SETTLEMENTS = {
    "first": "Keep the first's",
    "second": "Keep the second's",
    "both": "Keep what both marked",
    "either": "Keep what either marked",
}


class AgreementTab(QWidget):
    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._study, self._chores, self._lane = (
            session,
            session.study,
            chores,
            Lane(self),
        )
        self._agreement = Agreement([])
        self._shown: Photo | None = None
        self._lane.failed.connect(session.failed)
        self.graders, self.pane, self.note = (
            (choice([]), choice([])),
            Pane(),
            theme.label(role="note"),
        )
        self.figures, self.pairs = Table("Measure", "Value"), Table("Photograph", "Dice", "F1")
        self.history = Table("When (UTC)", "Who", "What")
        self.plot = pg.PlotWidget(background=theme.BASE, enableMenu=False)
        self.plot.setLabels(bottom="Mean area, mm²", left="First − second")
        for side in ("left", "bottom"):
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.pairs.sortByColumn(1, Qt.SortOrder.AscendingOrder)  # the worst first
        self.pairs.setSortingEnabled(True)
        self._add_actions()
        self._lay_out()
        for box in self.graders:
            box.activated.connect(self._compare)
        self.pairs.itemSelectionChanged.connect(self._open_pair)

    def _add_actions(self) -> None:
        self.menu = menu = QMenu("G&raders", self)
        add_action(menu, "Work as…", "Ctrl+U", self._ask_grader)
        add_action(menu, "Work blinded as…", "Ctrl+Shift+U", lambda: self._ask_grader(blinded=True))
        self.blinded = add_action(
            menu, "Blinded", "Ctrl+B", self._blind, checked=self._study.blinded
        )
        self.blinded.setEnabled(not self._study.read_only)
        menu.addSeparator()
        self.settlements = [
            add_action(menu, text, f"Alt+{number}", partial(self._settle, keep))
            for number, (keep, text) in enumerate(_SETTLEMENTS.items(), 1)
        ]
        self._show_pair(None)

    def _lay_out(self) -> None:
        left, names, right, buttons = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(), QGridLayout()
        for box in self.graders:
            names.addWidget(box)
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

    def _ask_grader(self, blinded: bool = False) -> None:
        names = self._study.graders
        name, chosen = QInputDialog.getItem(
            self,
            "Work as",
            "Choose a grader, or type a new name:",
            names,
            names.index(self._study.grader),
        )
        if chosen:
            self._switch(grader=name, **{"blinded": True} if blinded else {})

    def _blind(self) -> None:
        self._switch(blinded=self.blinded.isChecked())

    def _switch(self, **values: object) -> None:
        def switch() -> None:
            for name, value in values.items():
                setattr(self._study, name, value)

        self._session.start_over(switch)
        self.blinded.setChecked(self._study.blinded)
        if self.isVisible():
            self._list_graders()

    def showEvent(self, event: QEvent) -> None:
        self._list_graders()

    def hideEvent(self, event: QEvent) -> None:
        self._show_pair(None)

    def _list_graders(self) -> None:
        me = self._study.grader
        names = [] if self._study.blinded else sorted(self._study.graders, key=me.__eq__)
        for place, box in enumerate(self.graders):
            chosen = box.currentText()
            box.clear()
            box.addItems(names)
            box.setCurrentIndex(
                names.index(chosen) if chosen in names else min(place, len(names) - 1)
            )
        self._compare()

    @property
    def _names(self) -> tuple[str, str]:
        return self.graders[0].currentText(), self.graders[1].currentText()

    def _compare(self) -> None:
        self._show(Agreement([]))
        names = self._names
        if self._study.blinded or names[0] == names[1]:
            self.note.setText(
                "You are blinded, so other graders' work is hidden."
                if self._study.blinded
                else "Agreement needs two graders. Choose Graders, Work as, or merge a copy of this study."
            )
            return

        def work(progress: Progress) -> Agreement | str:
            try:
                return compare_graders(self._study, names, progress)
            except DrusenStudioError as error:
                return str(error)

        self._chores.start(
            "Comparing graders",
            work,
            lambda found: self.note.setText(found) if isinstance(found, str) else self._show(found),
        )

    def _show(self, agreement: Agreement) -> None:
        self._agreement = agreement = Agreement([]) if self._study.blinded else agreement
        self._lane.forget()
        self._show_pair(None)
        self.pairs.fill([])
        self.figures.fill(list(agreement.figures().items()) if agreement.pairs else [])
        self.pairs.fill(
            [
                (one.photo.name, *(x and round(x, 3) for x in (one.pixels.dice, one.drusen.dice)))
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
        names = self._names

        def work(photo: Photo) -> tuple[Photo, np.ndarray]:
            field, answers = self._study.field(photo), approved_answers(self._study, photo, names)
            first, second = (
                field.labels_to_working(one.mask.view(np.uint8)).view(bool) for one in answers
            )
            return photo, draw_difference(
                field.to_working(self._study.pixels(photo)), first, second
            )

        for row in self.pairs.selected():
            self._session.show(self._agreement.pairs[row].photo)
            self._lane.submit(partial(work, self._agreement.pairs[row].photo), self._show_pair)

    def _show_pair(self, found: tuple[Photo, np.ndarray] | None) -> None:
        self._shown = found[0] if found else None
        self.pane.draw(found[1] if found else None)
        self.history.fill(
            [
                (one.time[:19].replace("T", " "), one.grader, one.action)
                for one in reversed(self._study.history(found[0]))
            ]
            if found
            else []
        )
        for action in self.settlements:
            action.setEnabled(bool(found) and not self._study.read_only)
        if found:
            self.pane.view.autoRange(padding=0)
            self.note.setText("Outlined: both. Green: only the first. Magenta: only the second.")

    def _settle(self, keep: str) -> None:
        names = self._names
        if photo := self._shown:
            self._chores.start(
                "Settling",
                lambda _: settle(self._study, photo, names, keep),
                lambda _: self._session.said.emit(
                    f"{photo.name} is settled. Reopen it in Grading to refine it."
                ),
            )
