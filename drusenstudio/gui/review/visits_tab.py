"""The Visits tab: one eye over time, side by side or flickered, with its growth."""

from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import (
    QGraphicsPathItem,
    QHBoxLayout,
    QMenu,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.analysis.progression import Choice, Progression, progression_for_viewing
from drusenstudio.errors import DrusenStudioError
from drusenstudio.grading.visits import Comparison, Visit
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.review.camera_scale import ask_for_camera_scale
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.lesion_choice import LesionChoice
from drusenstudio.gui.widgets.pane import Pane
from drusenstudio.gui.widgets.plots import plot
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.parallel import Progress
from drusenstudio.render.grid import grid_path
from drusenstudio.render.growth import (
    SUBFIELD_HEADINGS,
    VISIT_HEADINGS,
    curve,
    growth_notes,
    subfield_rows,
    visit_name,
    visit_rows,
)
from drusenstudio.render.overlay import GRID, draw_change
from drusenstudio.study import Photo

_FLICKER_MS = 600
_TABLES_PX = 190
_NOTHING = Progression([], Comparison([]), Choice())


class VisitsTab(QWidget):
    """Shows the open photograph's eye. The selected visit is compared with the one before it."""

    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._chores, self._shown = session, chores, _NOTHING
        self._request = 0  # counts the requests, so that only the latest is shown
        self._showing_earlier = False
        self.panes = Pane("No earlier visit to show"), Pane()
        self.captions = theme.label(role="note", wrap=False), theme.label(role="note", wrap=False)
        self.grids = QGraphicsPathItem(), QGraphicsPathItem()
        for pane, grid in zip(self.panes, self.grids, strict=True):
            grid.setPen(pg.mkPen((*GRID, 130)))
            grid.setParentItem(pane.picture)
        self.panes[1].view.setXLink(self.panes[0].view)
        self.panes[1].view.setYLink(self.panes[0].view)
        self.table = Table(*VISIT_HEADINGS)
        self.since_last, self.since_first = Table(*SUBFIELD_HEADINGS), Table(*SUBFIELD_HEADINGS)
        self.note, self.warning = theme.label(role="note"), theme.label()
        self.warning.setStyleSheet(f"color: {theme.WARNING}")
        self.plot = plot(left="Area, mm²")
        self.plot.getAxis("bottom").setHeight(self.fontMetrics().height() + 10)
        self.curve = self.plot.plot(pen=pg.mkPen(theme.ACCENT, width=2), symbol="o")
        self.lesion, self.growth = LesionChoice(session, self), QTabWidget(documentMode=True)
        self._timer = QTimer(self, interval=_FLICKER_MS)
        self._add_actions()
        self._lay_out()
        self._timer.timeout.connect(self._flick)
        self.table.itemSelectionChanged.connect(self._draw)
        session.photo_changed.connect(self._reload)
        session.lesions_changed.connect(self._reload)

    def _add_actions(self) -> None:
        self.menu = menu = QMenu("Vi&sits", self)
        self.flicker = add_action(menu, "Flicker", "V", self._draw, checked=False)
        self.outlines = add_action(menu, "Show outlines", "Shift+V", self._draw, checked=True)
        self.unapproved = add_action(
            menu,
            "Include unapproved",
            "Ctrl+Alt+V",
            lambda: self._reload(self.unapproved.isChecked()),
            checked=False,
        )
        self._enable(False)
        menu.addSeparator()
        self.camera = add_action(menu, "One scale for this camera…", "Shift+F4", self._set_camera)
        self.camera.setEnabled(not self._session.study.read_only)

    def _lay_out(self) -> None:
        pictures, middle, below = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for pane, caption in zip(self.panes, self.captions, strict=True):
            column = QVBoxLayout()
            caption.setMinimumWidth(1)  # a long name must not widen the window
            column.addWidget(caption)
            column.addWidget(pane, 1)
            pictures.addLayout(column)
        middle.addWidget(self.note, 1)
        for action in (self.unapproved, self.outlines, self.flicker):
            middle.addWidget(action_button(action))
        self.growth.tabBar().setDrawBase(False)
        self.growth.addTab(self.plot, "Over time")
        self.growth.addTab(self.since_last, "Since the visit before")
        self.growth.addTab(self.since_first, "Since the first")
        below.addWidget(self.table, 3)
        below.addWidget(self.growth, 2)
        for widget in (self.table, self.growth):
            widget.setFixedHeight(_TABLES_PX)
        layout = QVBoxLayout(self)
        layout.addWidget(self.lesion)
        layout.addLayout(pictures, 1)
        layout.addLayout(middle)
        layout.addWidget(self.warning)
        layout.addLayout(below)

    def showEvent(self, event: QEvent) -> None:
        self._enable(True)
        self._reload()

    def hideEvent(self, event: QEvent) -> None:
        self._enable(False)

    def _enable(self, shown: bool) -> None:
        """The tab's switches work only while it is shown, so that typing elsewhere flips none."""
        for action in (self.flicker, self.outlines, self.unapproved):
            action.setEnabled(shown)

    def _set_camera(self) -> None:
        if ask_for_camera_scale(self._session, self):
            self._reload()

    def _reload(self, unapproved: bool | None = None) -> None:
        """Compare the visits again. With None, unapproved ones are included only where needed."""
        self._request += 1
        self._show(_NOTHING)
        if self.isVisible() and (photo := self._session.photo):
            self._chores.start(
                "Aligning visits",
                partial(self._compare, self._request, photo, self._session.lesion, unapproved),
                partial(self._compared, self._request),
            )

    def _compare(
        self, request: int, photo: Photo, lesion: str, unapproved: bool | None, progress: Progress
    ) -> Progression | str:
        if request != self._request:
            return ""
        try:
            return progression_for_viewing(self._session.study, photo, lesion, unapproved, progress)
        except DrusenStudioError as error:
            return str(error).removesuffix(".") + "."

    def _compared(self, request: int, found: Progression | str) -> None:
        if request != self._request:
            return
        if isinstance(found, str):
            self.note.setText(found)
        else:
            self.unapproved.setChecked(found.choice.unapproved)
            self._show(found)

    def _show(self, progression: Progression) -> None:
        self._shown, compared = progression, progression.compared
        self.table.fill(visit_rows(progression), self._row_to_select())
        self._plot()
        within = f"Within the {progression.comparison.shared_mm2:.1f} mm² of the grid seen at every visit."
        if not all(entry.visit.approved for entry in compared):
            within += " Amber points are unapproved, and the export leaves them out."
        self.note.setText(within if compared else "")
        self.warning.setText(" ".join(growth_notes(progression)))
        self.warning.setVisible(bool(self.warning.text()))
        for grid in self.grids:
            grid.setPath(grid_path(progression.comparison.geometry))
        self._draw()
        if compared:
            self.panes[0].view.setRange(self.grids[0].boundingRect(), padding=0.03)

    def _row_to_select(self) -> int | None:
        """The open photograph's if there is a visit before it, and otherwise the latest."""
        entries, compared = self._shown.entries, self._shown.compared
        for entry in compared:
            if entry.listed.photo == self._session.photo and entry.visit.growth:
                return entries.index(entry)
        return entries.index(compared[-1]) if compared else None

    def _plot(self) -> None:
        compared = self._shown.compared
        points = curve(self._shown)
        times, areas = [one.time for one in points], [one.area_mm2 for one in points]
        colours = [theme.ACCENT if entry.visit.approved else theme.WARNING for entry in compared]
        self.curve.setData(times, areas, symbolBrush=colours)
        self.plot.getAxis("bottom").setTicks([[(one.time, one.label) for one in points]])
        self.plot.setRange(
            xRange=(min(times, default=0) - 0.1, max(times, default=0) + 0.1),
            yRange=(0, max([*areas, 0.01])),
            padding=0.12,
        )

    def _flick(self) -> None:
        self._showing_earlier = not self._showing_earlier
        self._draw_pictures()

    def _draw(self) -> None:
        entries = self._shown.entries
        for table, since_first in ((self.since_last, False), (self.since_first, True)):
            selected = entries[max(self.table.currentRow(), 0)] if entries else None
            table.fill(subfield_rows(selected, since_first) if selected else [])
        self._draw_pictures()

    def _draw_pictures(self) -> None:
        """The selected visit, and the last one before it that could be compared."""
        flickering = self.flicker.isChecked() and self.isVisible()
        if flickering:
            self._timer.start()
        else:
            self._timer.stop()
        entries, names = self._shown.entries, ["", ""]
        earlier = later = Visit(False)
        if entries:
            selected = entries[max(self.table.currentRow(), 0)]
            later, names[1] = selected.visit, f"Visit {visit_name(selected)}"
            if later.earlier is not None:
                earlier = entries[later.earlier].visit
                names[0] = (
                    f"Visit {visit_name(entries[later.earlier])}, with what vanished in magenta"
                )
                names[1] += ", with what is new in green"
        pictures = [
            visit.picture
            if visit.picture is None or visit.mask is None or not self.outlines.isChecked()
            else draw_change(
                visit.picture, visit.mask, changed, visit.approved, gained=visit is later
            )
            for visit, changed in ((earlier, later.vanished), (later, later.new))
        ]
        on_the_left = 1 if flickering and not self._showing_earlier else 0
        for pane, caption, side in zip(self.panes, self.captions, (on_the_left, 1), strict=True):
            pane.draw(pictures[side])
            caption.setText(names[side])
        for widget in (self.panes[1], self.captions[1]):
            widget.setVisible(not flickering)
