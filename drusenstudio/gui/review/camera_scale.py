"""Asks for the one scale of a camera."""

from PySide6.QtWidgets import QInputDialog, QWidget

from drusenstudio.errors import InputError
from drusenstudio.gui.session import Session
from drusenstudio.study import Photo
from drusenstudio.tables import parse_number

_QUESTION = (
    "The scale in µm/px for every photograph of {cols} x {rows} pixels, including those added later.\n"
    "The study has {count:,} of that size. Use it only if they all share one camera and field angle.\n\n"
    "Approved photographs, and those with a scale of their own entered, keep theirs.\n"
    "Leave it empty to go back to each eye's own scale."
)


def ask_for_camera_scale(session: Session, parent: QWidget) -> bool:
    """Set the scale of the open photograph's camera. False if nothing was changed."""
    if (photo := session.photo) is None:
        return False
    library, (rows, cols) = session.study.library, photo.shape
    question = _QUESTION.format(rows=rows, cols=cols, count=library.count_from_camera(photo))
    before = library.camera_scale(photo)
    text, answered = QInputDialog.getText(
        parent, "One scale for this camera", question, text=f"{before:g}" if before else ""
    )

    def store(photo: Photo) -> None:
        try:
            scale = parse_number(text.strip()) if text.strip() else None
        except InputError as error:
            raise InputError(f"The camera's scale is {error}") from None
        library.set_camera_scale(photo, scale)

    return answered and session.change(store)
