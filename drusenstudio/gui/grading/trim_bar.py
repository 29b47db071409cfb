"""The controls that make a prediction's outlines tighter or wider, and drop its smallest."""

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSlider, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.gui.sheet import Sheet
from drusenstudio.gui.widgets.actions import action_button, add_action
from drusenstudio.gui.widgets.fields import choice
from drusenstudio.learning.trimming import Trim
from drusenstudio.study import Photo

_STEPS = 10  # on each side of the middle
_SIZES_UM = (0.0, 25.0, 40.0, 63.0, 90.0, 125.0, 175.0, 250.0, 500.0)
_PAUSE_MS = 150


class TrimBar(QWidget):
    """A change is for the photograph on screen, until the grader makes it the study's."""

    def __init__(self, session: Session, menu: QMenu) -> None:
        super().__init__()
        self._session, self._trims = session, session.study.learning.trims
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(-_STEPS, _STEPS)
        self.slider.setPageStep(1)
        self.slider.setFixedWidth(110)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setToolTip("Move every predicted outline in or out ({ and })")
        self.smallest, self.note = choice([]), theme.label(role="note", wrap=False)
        self.smallest.setSizeAdjustPolicy(self.smallest.SizeAdjustPolicy.AdjustToContents)
        self.smallest.setToolTip("Drop predicted outlines that are narrower than this")
        self._readout = theme.label(wrap=False)
        self._readout.setFixedWidth(30)
        self._steps = [
            add_action(menu, "Tighter outlines", "{", lambda: self._nudge(-1)),
            add_action(menu, "Wider outlines", "}", lambda: self._nudge(1)),
        ]
        self.share = add_action(menu, "Use this trim for the study", "Ctrl+Alt+W", self._share)
        self.reset = add_action(menu, "Reset to the study's trim", "|", lambda: self._set_own(None))
        self._buttons = [
            action_button(self.share, "Use for the study"),
            action_button(self.reset, "Reset"),
        ]
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._apply)
        self.slider.valueChanged.connect(self._moved)
        self.smallest.activated.connect(self._apply)
        session.photo_leaving.connect(self._finish)
        session.sheet_changed.connect(self._show)
        self._lay_out()

    def _lay_out(self) -> None:
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        tighter, wider, smallest = (
            theme.label(text, "note", wrap=False) for text in ("Tighter", "Wider", "Smallest")
        )
        for widget in (tighter, self.slider, wider, self._readout, smallest, self.smallest):
            layout.addWidget(widget)
        for one in (self.note, *self._buttons):
            layout.addWidget(one)

    @property
    def busy(self) -> bool:
        """Whether a move of the slider is waiting to be stored."""
        return self._pause.isActive()

    def _nudge(self, steps: int) -> None:
        self.slider.setValue(self.slider.value() + steps)

    def _moved(self) -> None:
        self._show_width(self.slider.value() / _STEPS)
        self._pause.start()

    def _finish(self) -> None:
        if self.busy:
            self._apply()

    def _chosen(self) -> Trim:
        self._pause.stop()
        return Trim(self.slider.value() / _STEPS, self.smallest.currentData())

    def _apply(self) -> None:
        trim = self._chosen()
        self._set_own(None if trim == self._trims.of_study(self._session.lesion) else trim)

    def _set_own(self, trim: Trim | None) -> None:
        if self._session.can_paint:
            lesion = self._session.lesion
            self._session.change(lambda photo: self._trims.set_for_photo(photo, lesion, trim))

    def _share(self) -> None:
        lesion, trim = self._session.lesion, self._chosen()

        def share(photo: Photo) -> None:
            self._trims.set_for_study(lesion, trim)
            self._trims.set_for_photo(photo, lesion, None)

        if self._session.change(share):
            self._session.tell(
                f"Every prediction of {lesion} now has this trim, unless it has its own. "
                "Approved masks stay as they are."
            )

    def showEvent(self, event: QEvent) -> None:
        self._show()

    def hideEvent(self, event: QEvent) -> None:
        self._show()

    def _show(self) -> None:
        session, sheet = self._session, self._session.sheet
        adjustable = self.isVisible() and session.can_paint and not session.study.masking.model
        own = bool(adjustable and sheet and sheet.chosen.has_own_trim)
        for control in (self.slider, self.smallest):
            control.setEnabled(adjustable)
        for step in self._steps:
            step.setEnabled(adjustable)
        for offer in (self.share, self.reset):
            offer.setEnabled(own)
        for button in self._buttons:
            button.setVisible(own)
        if sheet is None or self.busy:
            return
        trim = sheet.chosen.trim or Trim()
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(trim.width * _STEPS))
        self._show_width(trim.width)
        if trim.smallest_um != self.smallest.currentData():
            self.smallest.clear()
            for size in sorted({*_SIZES_UM, float(trim.smallest_um)}):
                self.smallest.addItem(f"{size:g} µm" if size else "any size", size)
            self.smallest.setCurrentIndex(self.smallest.findData(float(trim.smallest_um)))
        unscaled = bool(trim.smallest_um and not sheet.geometry.um_per_px)
        self.note.setText("No scale, so no size is dropped" if unscaled else _whose(sheet))
        self.note.setStyleSheet(f"color: {theme.WARNING if unscaled else theme.MUTED}")

    def _show_width(self, width: float) -> None:
        self._readout.setText(f"{width:+.1f}" if width else "0")


def _whose(sheet: Sheet) -> str:
    if sheet.chosen.approved:
        return "As approved" if sheet.chosen.trim else "Approved with no trim"
    return "This photograph's trim" if sheet.chosen.has_own_trim else "The study's trim"
