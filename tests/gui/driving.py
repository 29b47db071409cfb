"""Works the window as a grader does, with the mouse and the keys."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from drusenstudio.gui.app import wait_for


def on_screen(window, row, col):
    canvas = window.workspace.grading.canvas
    return canvas.mapFromScene(canvas.view.mapViewToScene(QPointF(col, row)))


def stroke(window, *points, button=Qt.MouseButton.LeftButton, release=True):
    surface = window.workspace.grading.canvas.viewport()
    first, *rest = (on_screen(window, *point) for point in points)
    QTest.mousePress(surface, button, pos=first)
    for position in rest:
        QTest.mouseMove(surface, position)
    if release:
        QTest.mouseRelease(surface, button, pos=[first, *rest][-1])


def press(window, *shortcuts):
    for keys in shortcuts:
        QTest.keySequence(window, QKeySequence(keys))
        wait_for(window)


def colour_at(window, row, col):
    picture = window.workspace.grading.canvas.viewport().grab().toImage()
    return picture.pixelColor(on_screen(window, row, col)).getRgb()[:3]
