"""The study's discs, with the highest risk first and referrals marked."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView

from drusenstudio.glaucoma.model import Finding
from drusenstudio.glaucoma.readings import Reading
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.study import Photo

_RISK_COLUMN = 0


class DiscList(Table):
    """A sortable table of every photograph's risk, ratio and verdict."""

    def __init__(self, title: Callable[[Photo], str]) -> None:
        super().__init__("Risk, %", "Refer", "Ratio", "Photograph", "Verdict")
        self._title = title
        self.photos: list[Photo] = []
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Space belongs to the picture
        self.setWordWrap(False)
        self.sortByColumn(_RISK_COLUMN, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(True)

    def show_all(
        self, photos: list[Photo], findings: dict[int, Finding], readings: dict[int, Reading]
    ) -> None:
        """Fill the table. `findings` and `readings` are by photograph id, and may lack some."""
        if photos[: len(self.photos)] != self.photos:  # the rows have moved
            self.fill([])
        self.photos = photos
        self.fill([_cells(self._title(x), findings.get(x.id), readings.get(x.id)) for x in photos])

    def show_one(self, photo: Photo, finding: Finding, reading: Reading) -> None:
        if photo in self.photos:
            self.refill(self.photos.index(photo), _cells(self._title(photo), finding, reading))

    def chosen(self) -> list[Photo]:
        return [self.photos[place] for place in self.selected()]

    def next_unapproved(self, photo: Photo, readings: dict[int, Reading]) -> Photo | None:
        """The next disc down the list as it is sorted now, going round to the top."""
        places = (self.item(row, 0) for row in range(self.rowCount()))
        order = [self.photos[item.data(Qt.ItemDataRole.UserRole)] for item in places if item]
        at = order.index(photo) if photo in order else -1
        others = order[at + 1 :] + order[: max(at, 0)]
        return next((one for one in others if not readings.get(one.id, Reading()).approved), None)


def _cells(title: str, finding: Finding | None, reading: Reading | None) -> tuple[object, ...]:
    read = ""
    if reading and reading.verdict:
        read = f"{reading.verdict} ✓" if reading.approved else str(reading.verdict)
    if finding is None:
        return None, "", None, title, read or "not scored"
    if finding.risk is None or finding.vertical_cdr is None:
        return None, "", None, title, read or "risk withheld"
    refer = "▲ refer" if finding.above_threshold else ""
    return round(100 * finding.risk, 1), refer, round(finding.vertical_cdr, 2), title, read
