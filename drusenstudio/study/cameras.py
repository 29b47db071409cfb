"""One scale for a camera. A camera is known by the size of its pictures."""

from drusenstudio.study.storage.store import Store, now

Size = tuple[int, int]
"""(rows, cols) of an upright photograph."""


class Cameras:
    """The scales that users have set for whole cameras."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def scale(self, size: Size) -> float | None:
        """The µm/px that was set for pictures of this size, if any."""
        query = "SELECT um_per_px FROM camera_scales WHERE rows = ? AND cols = ?"
        scale: float | None = self._store.value(query, *size)
        return scale

    def count(self, size: Size) -> int:
        """How many of the study's photographs have this size."""
        query = "SELECT count(*) FROM photos WHERE rows = ? AND cols = ?"
        return int(self._store.value(query, *size))

    def set_scale(self, size: Size, um_per_px: float | None) -> None:
        """Store a scale that has been checked and recorded. None takes it away."""
        self._store.replace(
            "camera_scales", rows=size[0], cols=size[1], um_per_px=um_per_px, time=now()
        )

    def take_from(self, copy: "Cameras") -> None:
        """Merge in a copy's scales. For each camera, the one that was set last stands."""
        for row in copy._store.rows("SELECT * FROM camera_scales"):
            self._store.change(
                "INSERT INTO camera_scales VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET um_per_px = excluded.um_per_px, time = excluded.time WHERE excluded.time > time",
                *row,
            )
