"""Lays out labelled boxes in rows, for the details and for the observations."""

from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from drusenstudio.gui import theme

_LABEL_PX = 96


class FormGrid(QWidget):
    """Each row has one labelled box, or two."""

    def __init__(self) -> None:
        super().__init__()
        self._grid, self._rows = QGridLayout(self), 0
        self._labels: dict[QWidget, QLabel] = {}
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setHorizontalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnStretch(3, 1)

    def add(self, label: str, box: QWidget) -> None:
        """Add a row with one wide box. A long label wraps."""
        self._labels[box] = text = theme.label(label, "note")
        text.setFixedWidth(_LABEL_PX)
        text.setToolTip(theme.plain_tip(label))
        self._grid.addWidget(text, self._rows, 0)
        self._grid.addWidget(box, self._rows, 1, 1, 3)
        self._rows += 1

    def add_pair(self, left: tuple[str, QWidget], right: tuple[str, QWidget]) -> None:
        """Add a row with two boxes, each given with its label."""
        for column, (label, box) in ((0, left), (2, right)):
            self._labels[box] = theme.label(label, "note", wrap=False)
            self._labels[box].setMinimumWidth(_LABEL_PX)
            self._grid.addWidget(self._labels[box], self._rows, column)
            self._grid.addWidget(box, self._rows, column + 1)
        self._rows += 1

    def show_box(self, box: QWidget, shown: bool) -> None:
        """Show or hide a box with its label."""
        box.setVisible(shown)
        self._labels[box].setVisible(shown)
