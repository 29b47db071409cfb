"""The Visits tab: one eye over time, side by side or flickered."""

from datetime import date
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QGraphicsPathItem, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from drusenstudio.analysis.subjects import visits_of
from drusenstudio.errors import DrusenStudioError
from drusenstudio.grading.result import status
from drusenstudio.grading.visits import Comparison, Visit, count
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.lesion_choice import LesionChoice
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.parallel import Progress
from drusenstudio.render.grid import grid_path
from drusenstudio.render.overlay import GRID, draw_change
from drusenstudio.study import Listing, Photo

_FLICKER_MS = 600
_Found = tuple[list[Listing], Comparison]


class VisitsTab(QWidget):
    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._chores, self._comparison = session, chores, Comparison([])
        self.panes = Pane("No earlier visit to show"), Pane()
        self.grids = QGraphicsPathItem(), QGraphicsPathItem()
        for pane, grid in zip(self.panes, self.grids, strict=True):
            grid.setPen(pg.mkPen((*GRID, 130)))
            grid.setParentItem(pane.picture)
        self.panes[1].view.setXLink(self.panes[0].view)
        self.panes[1].view.setYLink(self.panes[0].view)
        self.table = Table("Visit", "Area, mm²", "New", "Vanished", "")
        self.note, self._showing_earlier = theme.label(role="note"), False
        self.plot = plot(left="Area, mm²")
        self.lesion = LesionChoice(session, self)
        self.curve = self.plot.plot(pen=pg.mkPen(theme.ACCENT, width=2), symbol="o")
        self._timer = QTimer(self, interval=_FLICKER_MS)
        self.menu = QMenu("Vi&sits", self)
        self.flicker = add_action(self.menu, "Flicker", "V", self._draw, checked=False)
        self.outlines = add_action(self.menu, "Show outlines", "Shift+V", self._draw, checked=True)
        self._lay_out()
        self._timer.timeout.connect(self._flick)
        self.table.itemSelectionChanged.connect(self._draw)
        session.photo_changed.connect(self._reload)
        session.lesions_changed.connect(self._reload)

    def _lay_out(self) -> None:
        pictures, middle, below = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        layout = QVBoxLayout(self)
        for pane in self.panes:
            pictures.addWidget(pane, 1)
        middle.addWidget(self.note, 1)
        for action in (self.outlines, self.flicker):
            middle.addWidget(action_button(action))
        below.addWidget(self.table, 3)
        below.addWidget(self.plot, 2)
        for widget in (self.table, self.plot):
            widget.setFixedHeight(160)
        layout.addWidget(self.lesion)
        layout.addLayout(pictures, 1)
        layout.addLayout(middle)
        layout.addLayout(below)

    def showEvent(self, event: QEvent) -> None:
        self._reload()

    def _reload(self) -> None:
        self._show(([], Comparison([])))
        if self.isVisible() and (photo := self._session.photo):
            asked = photo, self._session.lesion
            self._chores.start(
                "Registering visits",
                partial(self._compare, *asked),
                partial(self._compared, *asked),
            )

    def _still_wanted(self, photo: Photo, lesion: str) -> bool:
        return (photo, lesion) == (self._session.photo, self._session.lesion)

    def _compare(self, photo: Photo, lesion: str, progress: Progress) -> _Found | str:
        if not self._still_wanted(photo, lesion):
            return ""
        try:
            return visits_of(self._session.study, photo, progress, lesion)
        except DrusenStudioError as error:
            return f"{error}."

    def _compared(self, photo: Photo, lesion: str, found: _Found | str) -> None:
        if self._still_wanted(photo, lesion):
            if isinstance(found, str):
                self.note.setText(found)
            else:
                self._show(found)

    def _show(self, found: _Found) -> None:
        listed, self._comparison = found
        visits, names = self._comparison.visits, [row.date or row.photo.name for row in listed]
        compared = [place for place, visit in enumerate(visits) if visit.area_mm2 is not None]
        self.table.fill(
            [(name, *_cells(visit)) for name, visit in zip(names, visits, strict=True)],
            compared[-1] if compared else None,
        )
        dated = all(row.date for row in listed)
        times = [
            date.fromisoformat(listed[place].date).toordinal() if dated else place
            for place in compared
        ]
        areas = [visits[place].area_mm2 or 0.0 for place in compared]
        self.curve.setData(
            times,
            areas,
            symbolBrush=[
                theme.ACCENT if visits[place].approved else theme.WARNING for place in compared
            ],
        )
        self.plot.getAxis("bottom").setTicks(
            [
                [
                    (x, listed[place].date or f"{place + 1}")
                    for x, place in zip(times, compared, strict=True)
                ]
            ]
        )
        self.plot.setRange(
            xRange=(min(times, default=0) - 0.1, max(times, default=0) + 0.1),
            yRange=(0, max([*areas, 0.01])),
            padding=0.12,
        )
        self.note.setText(
            f"Within the {self._comparison.shared_mm2:.1f} mm² of the grid seen at every visit. "
            "Earlier on the left, with vanished lesions in magenta; later on the right, with new "
            "ones in green. Amber points are unapproved."
            if compared
            else ""
        )
        for grid in self.grids:
            grid.setPath(grid_path(self._comparison.geometry))
        self._draw()
        if compared:
            self.panes[0].view.setRange(self.grids[0].boundingRect(), padding=0.03)

    def _flick(self) -> None:
        self._showing_earlier = not self._showing_earlier
        self._draw()

    def _draw(self) -> None:
        """The selected visit, and the last one before it that could be compared."""
        flickering = self.flicker.isChecked() and self.isVisible()
        row = max(self.table.currentRow(), 0)
        if flickering:
            self._timer.start()
        else:
            self._timer.stop()
        self.panes[1].setVisible(not flickering)
        visits = self._comparison.visits
        later = visits[row] if visits else Visit(False)
        earlier = next(
            (one for one in reversed(visits[:row]) if one.picture is not None), Visit(False)
        )
        pictures = [
            visit.picture
            if visit.picture is None or visit.mask is None or not self.outlines.isChecked()
            else draw_change(
                visit.picture, visit.mask, changed, visit.approved, gained=visit is later
            )
            for visit, changed in ((earlier, later.vanished), (later, later.new))
        ]
        self.panes[0].draw(pictures[flickering and not self._showing_earlier])
        self.panes[1].draw(pictures[1])


def _cells(visit: Visit) -> tuple[object, ...]:
    if visit.area_mm2 is None:
        return None, None, None, visit.problem
    changes = (None if one is None else count(one) for one in (visit.new, visit.vanished))
    return f"{visit.area_mm2:.2f}", *changes, status(visit.approved)
