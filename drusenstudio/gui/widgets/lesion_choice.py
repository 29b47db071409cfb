"""A box that chooses the lesion which a tab shows."""

from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from drusenstudio.gui import theme
from drusenstudio.gui.session import Session
from drusenstudio.gui.widgets.fields import choice
from drusenstudio.render.wording import capitalised


class LesionChoice(QWidget):
    """Shows and changes the session's lesion. It is hidden in a study of drusen alone."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self.box = session, choice([])
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(theme.label("Lesion", "note", wrap=False))
        layout.addWidget(self.box)
        layout.addStretch()
        self.box.activated.connect(lambda index: session.choose(session.lesions[index]))
        session.lesions_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        lesions = self._session.lesions
        self.box.clear()
        self.box.addItems([capitalised(lesion) for lesion in lesions])
        self.box.setCurrentIndex(lesions.index(self._session.lesion))
        self.setVisible(len(lesions) > 1)
