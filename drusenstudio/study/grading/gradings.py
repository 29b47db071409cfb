"""What graders have done: strokes, with undo, and approvals."""

import json
import sqlite3
from dataclasses import dataclass

import numpy as np

from drusenstudio.errors import ApprovedError
from drusenstudio.grading.geometry import Geometry
from drusenstudio.labels import Mark
from drusenstudio.names import folded
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store, now

IMPORTED, SETTLED = "imported", "settled"


# Where graders disagree, whoever settled the photograph decides, and otherwise the last to approve.
_DECIDING = (
    f"ORDER BY grader IN (SELECT grader FROM approvals WHERE photo = ?1 AND model = '{SETTLED}') DESC, "
    "time DESC, id DESC LIMIT 1"
)


@dataclass(frozen=True, eq=False)
class Approval:
    """A frozen answer. `model` names what was on screen; `geometry` has landmarks and scale."""

    id: int
    grader: str
    time: str
    reopened: bool
    model: str
    assisted: bool | None
    geometry: Geometry
    shape: tuple[int, int]
    _drusen: bytes
    _ungradable: bytes

    @classmethod
    def from_row(cls, row: sqlite3.Row, shape: tuple[int, int]) -> "Approval":
        about = row["id"], row["grader"], row["time"], row["reopened"] is not None, row["model"]
        assisted = None if row["assisted"] is None else bool(row["assisted"])
        return cls(
            *about,
            assisted,
            Geometry.from_json(json.loads(row["geometry"])),
            shape,
            row["drusen"],
            row["ungradable"],
        )

    @property
    def painted_here(self) -> bool:
        """False for an imported or a settled mask, which has no marks behind it."""
        return self.model not in (IMPORTED, SETTLED)

    def mask(self) -> np.ndarray:
        """Bool (rows, cols): the drusen."""
        return Region.from_bytes(self._drusen).mask(self.shape)

    def ungradable_marks(self) -> np.ndarray:
        """Like `marks`, without the drusen."""
        return Region.from_bytes(self._ungradable).fill(
            np.zeros(self.shape, np.uint8), Mark.CANNOT_GRADE
        )

    def marks(self) -> np.ndarray:
        """Uint8 (rows, cols): drusen and cannot grade. The rest, which is background, is 0."""
        return Region.from_bytes(self._ungradable).fill(
            self.mask().view(np.uint8), Mark.CANNOT_GRADE
        )


@dataclass(frozen=True, eq=False)
class Labels:
    """What the learner may use of one photograph. `newest` is the event of its latest label."""

    grader: str
    marks: np.ndarray
    approved: bool
    newest: int


def _last_grader(table: str, condition: str = "1") -> str:
    """A query for a photograph. It goes by time, since merged work has later ids than its age."""
    return (
        f"SELECT work.grader FROM {table} AS work JOIN events USING (id) "
        f"WHERE work.photo = ? AND {condition} ORDER BY time DESC, id DESC LIMIT 1"
    )


def _replay(strokes: list[sqlite3.Row], shape: tuple[int, int]) -> np.ndarray:
    marks = np.zeros(shape, np.uint8)
    for stroke in strokes:
        Region.from_bytes(stroke["region"]).fill(marks, stroke["mark"])
    return marks


class Gradings:
    """Methods that name no grader act for the study's present one."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def paint(self, photo: Photo, region: Region, mark: Mark) -> None:
        stored, store = region.to_bytes(), self._store
        with store.transaction():
            self._require_open(photo)
            mine = photo.id, store.grader
            store.change(
                "UPDATE strokes SET undone = 2 WHERE photo = ? AND grader = ? AND undone = 1", *mine
            )
            event = self._changed("paint", photo)
            store.insert(
                "strokes",
                id=event,
                photo=photo.id,
                grader=store.grader,
                assisted=not store.blinded,
                mark=int(mark),
                region=stored,
            )

    def paint_answer(self, photo: Photo, answer: np.ndarray) -> None:
        """Make the marks say all that an approval's `marks` did."""
        for mark, value in (
            (Mark.BACKGROUND, Mark.UNPAINTED),
            (Mark.DRUSEN, Mark.DRUSEN),
            (Mark.CANNOT_GRADE, Mark.CANNOT_GRADE),
        ):
            if (region := Region.of(answer == value.value)).pixels.size:
                self.paint(photo, region, mark)

    def has_work(self) -> bool:
        query = "SELECT ? IN (SELECT grader FROM strokes UNION SELECT grader FROM approvals)"
        return bool(self._store.value(query, self._store.grader))

    def next_step(self, photo: Photo, redo: bool) -> int | None:
        """The stroke that undo, or redo, would act on."""
        if self.approval(photo):
            return None
        end = "min" if redo else "max"
        query = f"SELECT {end}(id) FROM strokes WHERE photo = ? AND grader = ? AND undone = ?"
        stroke: int | None = self._store.value(query, photo.id, self._store.grader, redo)
        return stroke

    def step(self, photo: Photo, redo: bool) -> bool:
        with self._store.transaction():
            self._require_open(photo)
            stroke = self.next_step(photo, redo)
            if stroke is not None:
                self._store.change("UPDATE strokes SET undone = ? WHERE id = ?", not redo, stroke)
                self._changed("redo" if redo else "undo", photo)
            return stroke is not None

    def marks(self, photo: Photo) -> np.ndarray:
        return _replay(self._strokes(photo, self._store.grader), photo.shape)

    def _strokes(self, photo: Photo, grader: str) -> list[sqlite3.Row]:
        query = "SELECT * FROM strokes WHERE photo = ? AND grader = ? AND NOT undone ORDER BY id"
        return self._store.rows(query, photo.id, grader)

    def approve(
        self,
        photo: Photo,
        drusen: np.ndarray,
        ungradable: np.ndarray,
        model: str,
        geometry: Geometry,
        assisted: bool | None,
    ) -> None:
        regions = {"drusen": drusen & ~ungradable, "ungradable": ungradable}
        stored = {name: Region.of(mask).to_bytes() for name, mask in regions.items()}
        with self._store.transaction():
            self._require_open(photo)
            self._store.insert(
                "approvals",
                id=self._changed("approve", photo, model=model),
                photo=photo.id,
                grader=self._store.grader,
                time=now(),
                model=model,
                assisted=assisted,
                geometry=json.dumps(vars(geometry)),
                **stored,
            )

    def assisted(self, photo: Photo) -> bool:
        """Blinding oneself after painting beside the model does not undo its help."""
        mine = "WHERE photo = ?1 AND grader = ?2 AND assisted"
        helped = self._store.value(
            f"SELECT 1 FROM strokes {mine} UNION SELECT 1 FROM approvals {mine}",
            photo.id,
            self._store.grader,
        )
        return bool(helped) or not self._store.blinded

    def graders(self) -> list[str]:
        rows = self._store.rows(
            "SELECT grader FROM strokes UNION SELECT grader FROM approvals "
            "UNION SELECT grader FROM observations UNION SELECT ? "
            "UNION SELECT substr(name, 9) FROM settings WHERE name LIKE 'blinded %'",
            self._store.grader,
        )
        return [row[0] for row in rows if row[0]]

    def spelling(self, name: str) -> str:
        """A grader's name as this study has it, since "bea" is Bea."""
        return next((one for one in self.graders() if folded(one) == folded(name)), name)

    def deciding_grader(self, photo: Photo) -> str | None:
        """Whose grading stands: an approver, or else who painted last, or else who observed last."""
        queries = (
            f"SELECT grader FROM approvals WHERE photo = ?1 AND reopened IS NULL {_DECIDING}",
            _last_grader("strokes", "NOT undone"),
            _last_grader("observations"),
        )
        return next(filter(None, (self._store.value(one, photo.id) for one in queries)), None)

    def reopen(self, photo: Photo) -> None:
        with self._store.transaction():
            if approval := self.approval(photo):
                event = self._changed("reopen", photo)
                self._store.change(
                    "UPDATE approvals SET reopened = ? WHERE id = ?", event, approval.id
                )

    def approval(self, photo: Photo) -> Approval | None:
        query = "SELECT * FROM approvals WHERE photo = ? AND grader = ? AND reopened IS NULL"
        row = self._store.row(query, photo.id, self._store.grader)
        return Approval.from_row(row, photo.shape) if row else None

    def approvals(self, photo: Photo) -> list[Approval]:
        rows = self._store.rows("SELECT * FROM approvals WHERE photo = ? ORDER BY time", photo.id)
        blinded, me = self._store.blinded, self._store.grader
        return [
            Approval.from_row(row, photo.shape)
            for row in rows
            if row["grader"] == me or not blinded
        ]

    def labels(self, photo: Photo) -> Labels | None:
        """The deciding approval, or else the marks of the grader who painted last."""
        store = self._store
        approval = store.row(
            # While a grader's standing approval is set aside, the one that it replaced teaches.
            "SELECT * FROM approvals WHERE photo = ?1 AND aside IS NULL AND grader IN "
            "(SELECT grader FROM approvals WHERE photo = ?1 AND reopened IS NULL) " + _DECIDING,
            photo.id,
        )
        if approval:
            marks = Approval.from_row(approval, photo.shape).marks()
            return Labels(approval["grader"], marks, approved=True, newest=approval["id"])
        grader = store.value(_last_grader("strokes", "NOT undone AND aside IS NULL"), photo.id)
        strokes = [stroke for stroke in self._strokes(photo, grader) if stroke["aside"] is None]
        if not strokes:
            return None
        return Labels(
            grader, _replay(strokes, photo.shape), approved=False, newest=strokes[-1]["id"]
        )

    def _changed(self, action: str, photo: Photo, **detail: object) -> int:
        event = self._store.record(action, photo.id, **detail)
        self._store.labels_changed(photo.id, event)
        return event

    def _require_open(self, photo: Photo) -> None:
        if self.approval(photo):
            raise ApprovedError(f"{photo.name} is approved. Reopen it to change it.")
