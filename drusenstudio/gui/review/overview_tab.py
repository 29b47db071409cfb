"""The Overview tab: how far the study has come, over a table of its photographs."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QGridLayout,
    QHBoxLayout,
    QMenu,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.analysis.overview import Done, Filter, Overview, Status, Viewer
from drusenstudio.exchange.importing.describing import add_same_details
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.jobs import CancelledError, Lane
from drusenstudio.gui.review.details_dialog import DetailsDialog
from drusenstudio.gui.review.overview_columns import COLUMNS, HIDDEN_WHILE_EMPTY, STATUS_COLOURS
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.bars import Bar, Bars
from drusenstudio.gui.widgets.fields import TextField, ValueChoice
from drusenstudio.gui.widgets.messages import open_dialog
from drusenstudio.gui.widgets.rows import RowsView
from drusenstudio.render.wording import stage_in_words


class OverviewTab(QWidget):
    """It reads the study in the background, and only while it is shown.

    `photo_chosen` gives a photograph to open, and `disagreement_chosen` one to settle.
    `removal_asked` gives a list of some to remove.
    """

    photo_chosen = Signal(object)
    disagreement_chosen = Signal(object)
    removal_asked = Signal(object)

    def __init__(self, session: Session, chores: Chores) -> None:
        super().__init__()
        self._session, self._study, self._chores = session, session.study, chores
        self._overview: Overview | None = None
        self._lane, self._closing = Lane(self), False
        self.graders, self.stages, self.statuses = self._charts = Bars(), Bars(), Bars()
        self.words = TextField("Find a subject, visit or name")
        self.grader = ValueChoice("Every grader")
        self.stage, self.status = ValueChoice("Every stage"), ValueChoice("Every status")
        self.table = RowsView(COLUMNS, lambda entry: entry.listed.photo.id)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.count, self.note = theme.label(wrap=False), theme.label(role="note")
        self._add_actions()
        self._lay_out()
        for chart, box in zip(self._charts, (self.grader, self.stage, self.status), strict=True):
            chart.picked.connect(box.toggle)
            box.currentIndexChanged.connect(self._show)
        self.words.textChanged.connect(self._show)
        self.table.doubleClicked.connect(self.open.trigger)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self._lane.failed.connect(session.failed)
        session.study_changed.connect(self._reload)
        session.graded.connect(self._reload)

    def _add_actions(self) -> None:
        # Return is also the Grading tab's key, so these belong to the table and not the menu bar.
        menu = QMenu(self)
        self.open = add_action(menu, "Open", "Return; Enter", self._open)
        self.settle = add_action(menu, "Settle", "Shift+Return", self._settle)
        self.edit = add_action(menu, "Edit details…", "Ctrl+Return", self._edit)
        self.remove = add_action(menu, "Remove…", "Delete", self._remove)
        for action in menu.actions():
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.open.setAutoRepeat(False)
        self.table.addActions(menu.actions())
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def _lay_out(self) -> None:
        charts, filters, foot = QGridLayout(), QHBoxLayout(), QHBoxLayout()
        charts.setHorizontalSpacing(12)
        titles = "Approved by each grader", "Stages", "Status"
        for column, (title, chart) in enumerate(zip(titles, self._charts, strict=True)):
            chart.setFixedHeight(len(Status) * chart.verticalHeader().defaultSectionSize() + 2)
            charts.addWidget(theme.label(title, "heading"), 0, column)
            charts.addWidget(chart, 1, column)
        for widget in (self.words, self.grader, self.stage, self.status):
            filters.addWidget(widget)
        foot.addWidget(self.count)
        foot.addWidget(self.note, 1)
        for action in (self.open, self.settle, self.edit, self.remove):
            foot.addWidget(action_button(action))
        layout = QVBoxLayout(self)
        layout.addLayout(charts)
        layout.addLayout(filters)
        layout.addWidget(self.table, 1)
        layout.addLayout(foot)

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def shut(self) -> None:
        """Stop the tab's background work, before the study closes."""
        self._closing = True
        self._lane.close()

    def showEvent(self, event: QShowEvent) -> None:
        self.table.setFocus()
        self._reload()

    def hideEvent(self, event: QHideEvent) -> None:
        self._lane.forget()

    # Showing

    def _reload(self) -> None:
        if self._overview and self._overview.viewer != Viewer.of(self._study):
            self._take(None)  # at once, since the next grader may be masked
            self.words.clear()
        if self.isVisible():
            self._lane.submit(partial(Overview, self._study, self._go_on), self._take)

    def _go_on(self, *_: int) -> None:
        if self._closing:
            raise CancelledError

    def _take(self, overview: Overview | None) -> None:
        self._overview = overview
        self.grader.offer({name: name for name in overview.graders} if overview else {})
        self.status.offer({one: one.capitalize() for one in Status})
        for place, column in enumerate(COLUMNS):
            if overview and column.heading in HIDDEN_WHILE_EMPTY:
                self.table.setColumnHidden(place, not any(map(column.text, overview.entries)))
        self._show()

    def _show(self) -> None:
        if (overview := self._overview) is None:
            self.table.notice = "Reading the study…"
            self.table.fill([])
            for chart in self._charts:
                chart.show_bars([])
        else:
            self.stage.offer(
                {one: stage_in_words(one) for one in overview.stages(self.grader.value)}
            )
            chosen = Filter(
                self.words.text(), self.grader.value, self.stage.value, self.status.value
            )
            self.table.notice = (
                "No photograph matches." if overview.entries else "No photographs yet."
            )
            self.table.fill(overview.matching(chosen))
            self.table.fit_columns()
            self._show_charts(overview, chosen)
            self.note.setText(_whose(overview, chosen.grader))
        self._enable()

    def _show_charts(self, overview: Overview, chosen: Filter) -> None:
        self.graders.show_bars(
            [_progress_bar(name, done) for name, done in overview.progress.items()],
            chosen.grader,
        )
        stages = overview.stages(chosen.grader)
        staged = max(sum(stages.values()), 1)
        self.stages.show_bars(
            [Bar(stage_in_words(one), f"{n:,}", n / staged, one) for one, n in stages.items()],
            chosen.stage,
        )
        total = max(len(overview.entries), 1)
        self.statuses.show_bars(
            [
                Bar(
                    one.capitalize(),
                    f"{n:,}",
                    n / total,
                    one,
                    STATUS_COLOURS.get(one, theme.ACCENT),
                )
                for one, n in overview.statuses(chosen.grader).items()
            ],
            chosen.status,
        )

    def _enable(self) -> None:
        chosen, masking = self.table.chosen(), self._study.masking
        selected, may_edit = len(chosen), not (self._study.read_only or masking.identity)
        total = len(self._overview.entries) if self._overview else 0
        shown = f"{len(self.table.rows):,} of {total:,} photographs"
        self.count.setText(f"{shown}, {selected:,} selected." if selected else f"{shown}.")
        self.open.setEnabled(selected == 1)
        self.settle.setEnabled(selected == 1 and Status.DISPUTED in chosen[0].statuses)
        self.edit.setEnabled(selected > 0 and may_edit)
        # A masked grader cannot see whose work a removal would take with it.
        self.remove.setEnabled(selected > 0 and may_edit and not masking.graders)

    # Acting on the selected rows

    def _open(self) -> None:
        self.photo_chosen.emit(self.table.chosen()[0].listed.photo)

    def _settle(self) -> None:
        self.disagreement_chosen.emit(self.table.chosen()[0].listed.photo)

    def _remove(self) -> None:
        self.removal_asked.emit([entry.listed.photo for entry in self.table.chosen()])

    def _edit(self) -> None:
        def apply() -> None:
            photos = [row.photo for row in rows]
            self._chores.start(
                "Editing details",
                partial(add_same_details, self._study, photos, dialog.changes()),
                lambda added: self._session.tell(added, added.failures + added.notes),
            )

        rows = [entry.listed for entry in self.table.chosen()]
        dialog = DetailsDialog(rows, self)
        open_dialog(dialog, apply)


def _progress_bar(grader: str, done: Done) -> Bar:
    if done.due is None:
        return Bar(grader, f"{done.finished:,}, no worklist", 0, grader)
    return Bar(
        grader, f"{done.finished:,} of {done.due:,}", done.finished / max(done.due, 1), grader
    )


def _whose(overview: Overview, grader: str | None) -> str:
    """Whose gradings the stages and areas come from."""
    if overview.viewer.masking.graders:
        return "Other graders' work is hidden from you."
    if grader:
        return f"Stages and areas are those of {grader}."
    return f"Unless settled, stages and areas are from {overview.primary}."
