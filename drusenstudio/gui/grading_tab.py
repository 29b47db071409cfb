"""The Grading tab: the canvas, its tools and their menus."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSlider, QToolBar, QVBoxLayout, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.actions import add_action
from drusenstudio.gui.canvas import Canvas
from drusenstudio.gui.photo_list import PhotoList
from drusenstudio.gui.session import Session
from drusenstudio.gui.tools import Brush
from drusenstudio.labels import Mark
from drusenstudio.render.overlay import APPROVED, MARK_COLOURS, PREDICTION


class GradingTab(QWidget):
    def __init__(self, session: Session, photos: PhotoList) -> None:
        super().__init__()
        self._session, self._photos = session, photos
        self.canvas = Canvas(session)
        self._bar = QToolBar(iconSize=QSize(20, 20))
        self._bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.menus = [QMenu(title, self) for title in ("&Edit", "&Tools", "&View", "&Photograph")]
        edit, tools, view, photograph = self.menus
        self._add_tools(tools)
        self._add_edit(edit)
        self._add_view(view)
        self._add_photograph(photograph)
        self.caption = theme.label(role="note", wrap=False)
        layout = QVBoxLayout(self)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._bar)
        layout.addWidget(self.canvas, 1)
        layout.addLayout(self._legend())
        session.sheet_changed.connect(self._update)
        self._update()

    def _add_tools(self, menu: QMenu) -> None:
        self.brush_size = QSlider(Qt.Orientation.Horizontal)
        self.brush_size.setRange(0, 24)
        self.brush_size.setValue(10)
        self.brush_size.setFixedWidth(100)
        self.brush_size.setToolTip("Brush size ([ and ])")
        self.brush_size.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        group = QActionGroup(self)
        self.tools: dict[str, QAction] = {}
        for name, text, key, icon in (
            ("drusen", "Drusen", "D", theme.icon("brush", MARK_COLOURS[Mark.DRUSEN])),
            ("background", "Background", "B", theme.icon("brush", "#6f8dff")),
            ("erase", "Eraser", "E", theme.icon("eraser")),
        ):
            use = partial(self.canvas.use, Brush(self.canvas, name, self._radius_px))
            self.tools[name] = group.addAction(add_action(menu, text, key, use, icon, False))
        self.tools["drusen"].trigger()
        self._bar.addActions(group.actions())
        self._bar.addWidget(self.brush_size)
        menu.addSeparator()
        add_action(
            menu,
            "Smaller brush",
            "[",
            lambda: self.brush_size.setValue(self.brush_size.value() - 1),
        )
        add_action(
            menu, "Larger brush", "]", lambda: self.brush_size.setValue(self.brush_size.value() + 1)
        )

    def _radius_px(self) -> float:
        photo = self._session.photo
        return float(2 ** (self.brush_size.value() / 4) * (max(photo.shape) if photo else 0) / 1200)

    def _add_edit(self, menu: QMenu) -> None:
        study, change = self._session.study, self._session.change
        self.undo = add_action(menu, "Undo", "Ctrl+Z", lambda: change(study.undo), "undo")
        self.redo = add_action(
            menu, "Redo", "Ctrl+Shift+Z; Ctrl+Y", lambda: change(study.redo), "redo"
        )
        self._bar.addSeparator()
        self._bar.addActions([self.undo, self.redo])

    def _add_view(self, menu: QMenu) -> None:
        def restyle() -> None:
            self.canvas.show_mask, self.canvas.show_marks = mask.isChecked(), marks.isChecked()
            self.canvas.overlay_style = replace(self.canvas.overlay_style, fill=fill.isChecked())
            self.canvas.redraw()

        mask = add_action(menu, "Show prediction", "P", restyle, checked=True)
        marks = add_action(menu, "Show marks", "M", restyle, checked=True)
        fill = add_action(menu, "Fill prediction", "F", restyle, checked=False)
        menu.addSeparator()
        add_action(menu, "Zoom in", "+; =", lambda: self.canvas.zoom(1.4))
        add_action(menu, "Zoom out", "-", lambda: self.canvas.zoom(1 / 1.4))
        self._bar.addAction(add_action(menu, "Fit", "0", self.canvas.fit, "fit-to-screen-outline"))

    def _add_photograph(self, menu: QMenu) -> None:
        session = self._session
        self.approve = add_action(
            menu,
            "Approve and go to next",
            "Return; Enter",
            self._approve,
            theme.icon("check-bold", "#9be3b4"),
        )
        self.reopen = add_action(
            menu, "Reopen", "R", lambda: session.change(session.study.reopen), "lock-open-outline"
        )
        self._bar.addSeparator()
        self._bar.addActions([self.approve, self.reopen])
        menu.addSeparator()
        add_action(menu, "Next", "Right; PgDown", lambda: self._photos.step(1))
        add_action(menu, "Previous", "Left; PgUp", lambda: self._photos.step(-1))

    def _approve(self) -> None:
        self.canvas.finish_stroke()
        if self._session.approve() and (following := self._photos.next_unapproved()):
            self._session.show(following)

    def _legend(self) -> QHBoxLayout:
        row = QHBoxLayout()
        row.setSpacing(14)
        row.setContentsMargins(10, 4, 10, 4)
        row.addWidget(self.caption, 1)
        for text, colour in (
            ("○ Prediction", PREDICTION),
            ("○ Approved", APPROVED),
            ("■ Drusen mark", MARK_COLOURS[Mark.DRUSEN]),
            ("■ Background mark", (111, 141, 255)),
        ):
            key = theme.label(text, wrap=False)
            key.setStyleSheet(f"color: rgb{colour}")
            row.addWidget(key)
        return row

    def _update(self) -> None:
        session, sheet = self._session, self._session.sheet
        editable = sheet if session.can_paint else None
        self.undo.setEnabled(bool(editable and session.study.can_undo(editable.photo)))
        self.redo.setEnabled(bool(editable and session.study.can_redo(editable.photo)))
        self.approve.setEnabled(bool(editable and editable.prediction))
        self.reopen.setEnabled(bool(sheet and sheet.approval and not session.study.read_only))
        if session.photo is None:
            text = "Drop photographs or folders on this window to add them."
        elif sheet and sheet.approval:
            text = f"Approved by {sheet.approval.grader}. Reopen it to paint."
        elif sheet and sheet.prediction:
            text = f"Unapproved prediction: {sheet.prediction.model}"
        else:
            text = "Reading the photograph…"
        self.caption.setText(text)
