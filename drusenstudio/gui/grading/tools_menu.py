"""The Tools menu: which tool the canvas uses, and the brush's size."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QSlider, QWidget

from drusenstudio.grading.etdrs import LARGE_UM
from drusenstudio.gui import theme
from drusenstudio.gui.grading.canvas import Canvas
from drusenstudio.gui.grading.guides import Guides
from drusenstudio.gui.grading.pointer_tools import (
    Brush,
    Joiner,
    LandmarkMover,
    Lasso,
    Locker,
    Picker,
    Splitter,
)
from drusenstudio.gui.grading.ruler import Ruler
from drusenstudio.gui.widgets.actions import add_action, name_action
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.render.overlay import GRID, LOCKED, MARK_COLOURS
from drusenstudio.render.wording import capitalised

BACKGROUND_ON_DARK = (111, 141, 255)
_STEPS_TO_DOUBLE = 4
_THINNEST_UM = LARGE_UM / 8
_NOMINAL_FIELD_UM = 13_000  # sizes the brush while there is no scale


class ToolsMenu(QMenu):
    """`group` holds an action for each tool, and `slider` sets the size of every brush."""

    def __init__(self, canvas: Canvas, guides: Guides, parent: QWidget) -> None:
        super().__init__("&Tools", parent)
        self._canvas, self._session = canvas, canvas.session
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.readout = theme.label(role="note", wrap=False)
        self.slider.setRange(0, 28)
        self.slider.setValue(12)
        self.slider.setFixedWidth(90)
        self.slider.setToolTip("Brush size ([ and ])")
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.readout.setMinimumWidth(58)
        canvas.eraser = Brush(canvas, Mark.UNPAINTED, self._radius_px)
        green, self.group = MARK_COLOURS[Mark.LESION], QActionGroup(self)
        for text, key, icon, colour, tool in (
            ("Drusen brush", "D", "brush", green, Brush(canvas, Mark.LESION, self._radius_px)),
            (
                "Background brush",
                "B",
                "brush",
                BACKGROUND_ON_DARK,
                Brush(canvas, Mark.BACKGROUND, self._radius_px),
            ),
            ("Eraser", "E", "eraser", theme.TEXT, canvas.eraser),
            ("Outline or accept a druse", "A", "auto-fix", green, Picker(canvas, Mark.LESION)),
            (
                "Reject a druse",
                "X",
                "close-circle-outline",
                BACKGROUND_ON_DARK,
                Picker(canvas, Mark.BACKGROUND),
            ),
            ("Lasso (with Shift: background)", "L", "lasso", theme.TEXT, Lasso(canvas)),
            ("Split touching drusen", "S", "content-cut", theme.TEXT, Splitter(canvas)),
            ("Join touching drusen", "Shift+S", "set-all", theme.TEXT, Joiner(canvas)),
            ("Lock a checked part", "Shift+L", "lock-plus-outline", LOCKED, Locker(canvas)),
            (
                "Cannot grade",
                "C",
                "eye-off-outline",
                theme.MUTED,
                Brush(canvas, Mark.CANNOT_GRADE, self._radius_px),
            ),
            (
                "Move the fovea or the disc",
                "K",
                "crosshairs-gps",
                GRID,
                LandmarkMover(canvas, guides),
            ),
            ("Ruler", "Shift+M", "ruler", theme.TEXT, Ruler(canvas)),
        ):
            self.group.addAction(
                add_action(
                    self,
                    text,
                    key,
                    partial(canvas.use, tool),
                    theme.icon(icon, colour),
                    checked=False,
                )
            )
        self.group.actions()[0].trigger()
        self.addSeparator()
        for text, key, step in (("Smaller brush", "[", -1), ("Larger brush", "]", 1)):
            add_action(self, text, key, partial(self._resize_brush, step))
        self.here_only = add_action(
            self, "This photograph only", "H", self._keep_here, "image-lock-outline", checked=False
        )
        self.slider.valueChanged.connect(self._show_size)
        self.slider.valueChanged.connect(canvas.hover_again)
        self._session.sheet_changed.connect(self._show_size)
        self._session.lesions_changed.connect(self._name_tools)

    def _name_tools(self) -> None:
        """Word and colour the tools for the chosen lesion."""
        lesion, colour = self._session.lesion, self._canvas.brush_colour
        one, many = ("a druse", DRUSEN) if lesion == DRUSEN else ("a lesion", "lesions")
        tools = {action.shortcut().toString(): action for action in self.group.actions()}
        for key, text in (
            ("D", f"{capitalised(lesion)} brush"),
            ("A", f"Outline or accept {one}"),
            ("X", f"Reject {one}"),
            ("S", f"Split touching {many}"),
        ):
            name_action(tools[key], text)
        for key, icon in (("D", "brush"), ("A", "auto-fix")):
            tools[key].setIcon(theme.icon(icon, colour))
        tools["Shift+S"].setEnabled(lesion == DRUSEN)
        if tools["Shift+S"].isChecked() and lesion != DRUSEN:
            tools["D"].trigger()
        self._canvas.hover_again()

    def _keep_here(self) -> None:
        self._session.here_only = self.here_only.isChecked()
        self._session.tell(
            "New strokes correct this photograph only, and teach no other."
            if self._session.here_only
            else "New strokes teach other photographs too."
        )
        self._canvas.hover_again()

    def _resize_brush(self, steps: int) -> None:
        self.slider.setValue(self.slider.value() + steps)

    def _diameter_um(self) -> float:
        return _THINNEST_UM * 2 ** (self.slider.value() / _STEPS_TO_DOUBLE)

    def _radius_px(self) -> float:
        if (sheet := self._session.sheet) is None:
            return 1.0
        return (
            self._diameter_um()
            / 2
            / (sheet.geometry.um_per_px or _NOMINAL_FIELD_UM / max(sheet.field.box_shape))
        )

    def _show_size(self) -> None:
        if sheet := self._session.sheet:
            scaled = sheet.geometry.um_per_px
            self.readout.setText(
                f" {self._diameter_um():.0f} µm" if scaled else f" {2 * self._radius_px():.0f} px"
            )
