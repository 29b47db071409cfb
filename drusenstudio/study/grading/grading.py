"""`Grading` joins the parts that read, paint and approve a photograph's grading."""

from functools import cached_property

from drusenstudio.study.grading.approving import Approving
from drusenstudio.study.grading.edits import Edits
from drusenstudio.study.grading.form import Form
from drusenstudio.study.grading.painting import Painting
from drusenstudio.study.photos import Photo


class Grading(Painting, Approving):
    """Reached as `study.grading`. Methods that name no grader act for the present one.

    An approval closes only the lesions that it graded. Others can still be painted and approved.
    """

    @property
    def form(self) -> Form:
        """The study's questions, and which of them are required."""
        return self._records.form

    @cached_property
    def edits(self) -> Edits:
        """Undo and redo for every kind of edit."""
        return Edits(
            self._store,
            self._graders,
            self._lesions,
            self._photos,
            self._strokes,
            self._approvals,
            self._records,
            self._learning.trims,
        )

    def can_undo(self, photo: Photo) -> bool:
        return self.edits.next_step(photo) is not None

    def can_redo(self, photo: Photo) -> bool:
        return self.edits.next_step(photo, redo=True) is not None
