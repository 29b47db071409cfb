"""The Grading tab: the canvas with its toolbar, and the results beside it."""

from functools import partial

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QPushButton,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from drusenstudio.gui import theme
from drusenstudio.gui.grading.canvas import Canvas
from drusenstudio.gui.grading.form_dialog import FormDialog
from drusenstudio.gui.grading.guides import Guides
from drusenstudio.gui.grading.legend import Legend
from drusenstudio.gui.grading.lesions_menu import LesionsMenu
from drusenstudio.gui.grading.missing_answers import MissingAnswers
from drusenstudio.gui.grading.results_panel import ResultsPanel
from drusenstudio.gui.grading.size_tag import SizeTag
from drusenstudio.gui.grading.tools_menu import ToolsMenu
from drusenstudio.gui.grading.trim_bar import TrimBar
from drusenstudio.gui.grading.typing_guard import TypingGuard
from drusenstudio.gui.grading.view_menu import ViewMenu
from drusenstudio.gui.photo_list import PhotoList
from drusenstudio.gui.review.eye_panel import EyePanel
from drusenstudio.gui.session import Session
from drusenstudio.gui.settings import settings
from drusenstudio.gui.sheet import Sheet
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.messages import BANNER_COLOUR, open_dialog
from drusenstudio.labels import DRUSEN
from drusenstudio.render.sizes import size_in_words

_HINT = (
    "Paint missed drusen (D) and false ones (B), or click them (A, X). The outline follows each stroke. "
    "Hold Space to look underneath, and press Return to approve. F1 lists every key."
)
_STEERING = f"""
QPushButton {{ padding: 3px 10px; }}
QPushButton:checked {{ background: {BANNER_COLOUR}; border: 1px solid {theme.WARNING}; }}
"""
_TYPED = (
    "Not approved: that looked like typing, but no box was chosen. To approve, press Return again."
)
_UNCONFIRMED = (
    "{} is approved, but its proposed answers are not confirmed, so its stage leaves them out."
)


class GradingTab(QWidget):
    """Builds the tab and its `menus`. Actions that change a grading work only while it is shown."""

    def __init__(self, session: Session, photos: PhotoList) -> None:
        super().__init__()
        self._session, self._photos = session, photos
        self._visited: list[tuple[float, float]] = []
        self.lesions_menu = LesionsMenu(session, self)
        self.canvas, self.results = Canvas(session), ResultsPanel(session, self.lesions_menu)
        self.guides = Guides(self.canvas)
        self.tools_menu = ToolsMenu(self.canvas, self.guides, self)
        self.view_menu = ViewMenu(self.canvas, self.guides, self)
        self.edit_menu, self.photo_menu = QMenu("&Edit", self), QMenu("&Photograph", self)
        self.menus = [
            self.edit_menu,
            self.tools_menu,
            self.lesions_menu,
            self.view_menu,
            self.photo_menu,
        ]
        self.tools_menu.addSeparator()
        self.trim_bar, self.legend = TrimBar(session, self.tools_menu), Legend(self.canvas)
        self.size_tag, self.caption = SizeTag(self.canvas), self.legend.caption
        self._add_actions()
        self.eye_panel = EyePanel(session, self.photo_menu)
        self.results.add_under_details(self.eye_panel)
        self._lay_out()
        self._guard = TypingGuard(self)
        self._guard.held_back.connect(lambda: session.tell(_TYPED))
        self.canvas.pressed.connect(self._guard.reset)
        session.sheet_changed.connect(self._update)
        session.photo_changed.connect(self._visited.clear)
        session.lesions_changed.connect(self._visited.clear)

    def _add_actions(self) -> None:
        session, menu = self._session, self.photo_menu
        study, change = session.study, session.change
        self.undo = add_action(
            self.edit_menu, "Undo", "Ctrl+Z", lambda: session.step(False), "undo"
        )
        self.redo = add_action(
            self.edit_menu, "Redo", "Ctrl+Shift+Z; Ctrl+Y", lambda: session.step(True), "redo"
        )
        self.edit_menu.addSeparator()
        self._typing, self._describing = self.results.form.add_actions(self.edit_menu)
        self.edit_menu.addSeparator()
        self.results.answers.add_actions(self.edit_menu)
        self.edit_menu.addSeparator()
        self.edit_form = add_action(
            self.edit_menu,
            "The study's form…",
            "Ctrl+Alt+F",
            lambda: open_dialog(FormDialog(session, self), lambda: None),
        )
        self.approve = add_action(
            menu,
            "Approve and go to next",
            "Return; Enter",
            self._approve,
            theme.icon("check-bold", theme.GOOD),
        )
        self.approve.setAutoRepeat(False)
        self.reopen = add_action(
            menu, "Reopen", "Ctrl+Shift+R", lambda: change(study.reopen), "lock-open-outline"
        )
        self.amend = add_action(
            menu,
            "Reopen, keeping its mask as marks",
            "Ctrl+Alt+R",
            lambda: change(lambda photo: study.reopen(photo, keep_mask=True)),
        )
        menu.addSeparator()
        add_action(menu, "Next", "Right; PgDown", lambda: self._photos.step(1))
        add_action(menu, "Previous", "Left; PgUp", lambda: self._photos.step(-1))
        add_action(menu, "Next most useful photograph", "N", self._most_useful)
        add_action(menu, "Next uncertain spot", "U", self._uncertain_spot)
        add_action(menu, "Go to the largest druse", "Shift+G", self._largest_druse)
        add_action(menu, "Filter the list", "Ctrl+F", self._photos.filter.setFocus)

    def _lay_out(self) -> None:
        bar = QToolBar(iconSize=QSize(20, 20))
        bar.addActions(self.tools_menu.group.actions())
        bar.addWidget(self.tools_menu.slider)
        bar.addWidget(self.tools_menu.readout)
        bar.addSeparator()
        bar.addActions([self.undo, self.redo])
        bar.addSeparator()
        bar.addWidget(self.view_menu.views)
        bar.addActions(self.view_menu.for_toolbar)
        bar.addSeparator()
        bar.addAction(self.reopen)
        top = QHBoxLayout()  # in a narrow window the toolbar gives way, and Approve stays
        top.setContentsMargins(0, 0, 10, 0)
        top.addWidget(bar, 1)
        top.addWidget(action_button(self.approve, "Approve"))
        left, row, layout = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        left.addWidget(self._hint())
        left.addWidget(self.canvas, 1)
        row.addLayout(left, 1)
        row.addWidget(self.results)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top)
        layout.addWidget(self._steering())
        layout.addLayout(row, 1)
        layout.addWidget(self.legend)

    def _steering(self) -> QWidget:
        """The row that says how far the model, and each stroke, may reach."""
        row, here_only = QWidget(), action_button(self.tools_menu.here_only)
        row.setStyleSheet(_STEERING)
        layout = QHBoxLayout(row)
        layout.setContentsMargins(10, 2, 10, 2)
        layout.addWidget(self.trim_bar)
        layout.addStretch()
        layout.addWidget(here_only)
        return row

    def _hint(self) -> QWidget:
        hint, dismiss = QWidget(), QPushButton("Got it")
        dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        dismiss.clicked.connect(hint.hide)
        dismiss.clicked.connect(lambda: settings().setValue("hint_seen", True))
        layout = QHBoxLayout(hint)
        layout.addWidget(theme.label(_HINT), 1)
        layout.addWidget(dismiss)
        if settings().contains("hint_seen"):
            hint.hide()
        return hint

    def _approve(self) -> None:
        """Approve, unless the outline is hidden or a required answer is missing."""
        session = self._session
        if not session.finish_edits() or (sheet := session.sheet) is None:
            return
        if not self.view_menu.outline.isChecked():
            self.view_menu.outline.trigger()
            session.tell("The outline was hidden. Check it, then approve.")
        elif missing := session.study.grading.missing_answers(sheet.photo):
            dialog = MissingAnswers(missing, self)
            open_dialog(dialog, partial(self._answer_and_approve, sheet, dialog))
        else:
            self._approve_and_go_on(sheet)

    def _answer_and_approve(self, sheet: Sheet, dialog: MissingAnswers) -> None:
        if sheet is self._session.sheet and self._session.observe(lambda: dialog.answers):
            self._approve_and_go_on(sheet)

    def _approve_and_go_on(self, sheet: Sheet) -> None:
        session = self._session
        if session.approve(self._photos.next_unapproved()):
            title = session.study.title(sheet.photo)
            if missing := sheet.geometry.missing:
                note = f"{title} was approved with no grid. For one, reopen it and {missing}."
                session.warned.emit(note)
            if sheet.proposals:
                session.warned.emit(_UNCONFIRMED.format(title))

    def _most_useful(self) -> None:
        session = self._session
        if photo := session.study.learning.most_useful_photo(session.photo, session.lesion):
            self._session.show(photo)
        else:
            self._session.tell("Every other photograph has labels.")

    def _uncertain_spot(self) -> None:
        sheet = self._session.sheet
        if (
            sheet
            and sheet.prediction
            and (spot := sheet.prediction.uncertain_spot(sheet.marks, self._visited))
        ):
            self._visited.append(spot)
            self._look_around(*spot, max(sheet.field.box_shape) / 10)
        else:
            self._visited.clear()
            self._session.tell("No uncertain spot is left.")

    def _largest_druse(self) -> None:
        sheet = self._session.sheet
        result = sheet.layers[DRUSEN].result if sheet else None
        if sheet and result and result.grid and (druse := result.grid.largest):
            reach = max(max(sheet.field.box_shape) / 20, 1.5 * druse.area_px**0.5)
            self._look_around(druse.row, druse.col, reach)
            self._session.tell(
                f"The grid's largest druse is in the middle: {size_in_words(druse)}."
            )
        else:
            self._session.tell("No druse has been measured in the grid.")

    def _look_around(self, row: float, col: float, reach: float) -> None:
        self.canvas.look_at(QRectF(col - reach, row - reach, 2 * reach, 2 * reach))

    def showEvent(self, event: QEvent) -> None:
        self._guard.watch()
        self._update()
        self.canvas.setFocus()

    def hideEvent(self, event: QEvent) -> None:
        painting = self.lesions_menu.leave_out, self.eye_panel.start
        for action in (*self.edit_menu.actions(), self.approve, self.reopen, self.amend, *painting):
            action.setEnabled(False)  # nothing unseen may be changed

    def _update(self) -> None:
        session, sheet = self._session, self._session.sheet
        if not self.isVisible():
            return
        editable = None if session.study.read_only else sheet
        for action in self._typing:
            action.setEnabled(bool(sheet))
        for action in self._describing:  # a stray key must not change an approved grading
            action.setEnabled(bool(editable and (not editable.approval or session.can_paint)))
        self.results.answers.enable_actions()
        self.edit_form.setEnabled(not session.study.read_only)
        for action in (self.lesions_menu.leave_out, self.eye_panel.start):
            action.setEnabled(session.can_paint)
        self.undo.setEnabled(bool(editable and session.study.grading.can_undo(editable.photo)))
        self.redo.setEnabled(bool(editable and session.study.grading.can_redo(editable.photo)))
        self.approve.setEnabled(bool(editable and editable.to_approve))
        for action in (self.reopen, self.amend):
            action.setEnabled(bool(sheet and sheet.approval and not session.study.read_only))
