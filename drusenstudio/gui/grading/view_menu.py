"""The View menu: how the photograph and its overlays are shown."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from drusenstudio.gui.grading.canvas import Canvas
from drusenstudio.gui.grading.guides import SIZE_CIRCLES_UM, Guides
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.fields import choice
from drusenstudio.render.overlay import Style
from drusenstudio.render.views import VIEWS, View


class ViewMenu(QMenu):
    def __init__(self, canvas: Canvas, guides: Guides, parent: QWidget) -> None:
        super().__init__("&View", parent)
        self._canvas, self._guides, self._opacity = canvas, guides, canvas.overlay_style.opacity
        self.views: QComboBox = choice(VIEWS)
        self._views = QActionGroup(self)
        for index, view in enumerate(VIEWS):
            show = partial(self.views.setCurrentIndex, index)
            self._views.addAction(add_action(self, view, str(index + 1), show, checked=index == 0))
        self.views.currentIndexChanged.connect(self._apply)
        self.addSeparator()
        self.outline = add_action(self, "Show the prediction", "P", self._apply, checked=True)
        self._marks = add_action(self, "Show marks", "M", self._apply, checked=True)
        self._fill = add_action(
            self, "Fill the prediction", "F", self._apply, "circle-opacity", checked=False
        )
        self._grid = add_action(self, "Show the grid", "G", self._apply, "bullseye", checked=True)
        self._sizes = add_action(
            self,
            "Size circles: {:g}, {:g} and {:g} µm".format(*SIZE_CIRCLES_UM),
            "O",
            self._apply,
            "circle-double",
            checked=False,
        )
        self._by_size = add_action(
            self, "Colour drusen by size", "Shift+O", self._apply, "palette-outline", checked=False
        )
        add_action(self, "Fainter overlays", ",", partial(self._fade, -0.15))
        add_action(self, "Stronger overlays", ".", partial(self._fade, 0.15))
        self.addSeparator()
        add_action(self, "Zoom in", "+; =", lambda: canvas.zoom(1.4))
        add_action(self, "Zoom out", "-", lambda: canvas.zoom(1 / 1.4))
        fit = add_action(self, "Fit the photograph", "0", canvas.fit, "fit-to-screen-outline")
        add_action(self, "Fit the grid", "9", lambda: canvas.look_at(guides.grid.boundingRect()))
        self.for_toolbar = [self._fill, self._grid, self._sizes, self._by_size, fit]

    def _fade(self, step: float) -> None:
        self._opacity = min(max(self._opacity + step, 0.15), 1)
        self._apply()

    def _apply(self) -> None:
        canvas = self._canvas
        self._views.actions()[self.views.currentIndex()].setChecked(True)
        canvas.look = list(View)[self.views.currentIndex()]
        canvas.show_mask, canvas.show_marks = self.outline.isChecked(), self._marks.isChecked()
        canvas.by_size = self._by_size.isChecked()
        canvas.overlay_style = Style(self._fill.isChecked(), self._opacity)
        self._guides.show_grid = self._grid.isChecked()
        self._guides.show_sizes = self._sizes.isChecked()
        canvas.redraw()
        canvas.hover_again()
