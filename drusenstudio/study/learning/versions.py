"""Each ensemble's versions: the one in use, the earlier ones, and going back to one."""

import json
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from drusenstudio.errors import StudyError
from drusenstudio.labels import Mark
from drusenstudio.learning.assessment import Assessment
from drusenstudio.learning.knowledge import Model
from drusenstudio.learning.lessons import Lesson, read_voter
from drusenstudio.study.changes import Changes, Topic
from drusenstudio.study.events import Events
from drusenstudio.study.storage.store import Store, now

KEPT_RETRAINS = 20

# Each query gives the id and the photograph of a topic's labels of one kind.
_IN_TOPIC = "lesion = ?2 AND photo IN (SELECT photo FROM members WHERE cluster = ?1)"
# Erasures, cuts and joins teach nothing, so they are never set aside.
_TEACHES = f"mark IN ({Mark.LESION:d}, {Mark.BACKGROUND:d})"
_STROKES = f"SELECT id, photo FROM strokes WHERE {_TEACHES} AND {_IN_TOPIC}"
_APPROVALS = (
    f"SELECT id, photo FROM approvals JOIN approved_masks ON approval = id WHERE {_IN_TOPIC}"
)
_GUESTS = "SELECT id, NULL FROM guests WHERE cluster = ?1 AND lesion = ?2"


class Reason(StrEnum):
    """Why a version is kept. Only those of a plain retrain are ever dropped."""

    RETRAIN = "retrain"
    APPROVAL = "approval"
    MERGE = "merge"
    BEFORE_MERGE = "before merge"
    UPGRADE = "upgrade"


@dataclass(frozen=True)
class Version:
    """One state of an ensemble. `feature_set` names the features that it answers with."""

    id: int
    cluster: int
    lesion: str
    time: str
    reason: Reason
    photos: int
    feature_set: str
    assessment: Assessment
    in_use: bool


class Versions:
    """Stores the versions of each ensemble, and knows which is in use."""

    def __init__(self, store: Store, events: Events, changes: Changes) -> None:
        self._store, self._events, self._changes = store, events, changes
        self.model = lru_cache(64)(self._read_model)

    def _read_model(self, version: int) -> Model:
        row = self._store.row("SELECT * FROM versions WHERE id = ?", version)
        if row is None:
            raise StudyError(f"{self._store.folder}: version {version} is no longer kept")
        try:
            voter = read_voter(row["features"], row["ensemble"])
        except ValueError as error:
            raise StudyError(f"{self._store.folder}: version {version} is damaged") from error
        trust = Assessment(**json.loads(row["assessment"])).trust
        return Model(row["lesion"], voter, row["cluster"], version, bool(row["lends"]), trust)

    def in_use(self, lesion: str) -> dict[int, int]:
        """The version that each cluster taught a lesion answers with, retired clusters included."""
        query = "SELECT cluster, id FROM versions WHERE in_use AND lesion = ?"
        return {row[0]: row[1] for row in self._store.rows(query, lesion)}

    def of(self, topic: Topic) -> list[Version]:
        """A topic's kept versions, newest first."""
        rows = self._store.rows(
            "SELECT id, time, reason, photos, features, assessment, in_use FROM versions "
            "WHERE cluster = ? AND lesion = ? ORDER BY id DESC",
            *topic,
        )
        return [
            Version(
                *(key, *topic, time, Reason(reason), photos, features),
                Assessment(**json.loads(fit)),
                bool(in_use),
            )
            for key, time, reason, photos, features, fit, in_use in rows
        ]

    def add(self, topic: Topic, as_of: int, lesson: Lesson) -> int:
        """Store what the labels up to the event `as_of` taught, and drop the oldest retrain."""
        store, since = self._store, self._changes.learnt_up_to(topic)
        reasons = (
            reason
            for reason, labels in ((Reason.MERGE, _GUESTS), (Reason.APPROVAL, _APPROVALS))
            if store.value(f"{labels} AND id > ?3 AND id <= ?4", *topic, since, as_of)
        )
        version = store.insert(
            "versions",
            cluster=topic.cluster,
            lesion=topic.lesion,
            time=now(),
            reason=next(reasons, Reason.RETRAIN),
            as_of=as_of,
            photos=lesson.photos,
            lends=lesson.lends,
            features=lesson.voter.feature_set,
            set_aside=json.dumps(self.labels_aside(topic)),
            assessment=json.dumps(vars(lesson.assessment)),
            ensemble=lesson.voter.to_bytes(),
        )
        store.change(
            "DELETE FROM versions WHERE id IN (SELECT id FROM versions WHERE cluster = ? "
            "AND lesion = ? AND reason = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            *(*topic, Reason.RETRAIN, KEPT_RETRAINS),
        )
        return version

    def keep(self, topic: Topic | None, reason: Reason) -> None:
        """Keep a topic's version in use, or every topic's, however many retrains follow."""
        chosen = "cluster = ?3 AND lesion = ?4" if topic else "1"
        self._store.change(
            f"UPDATE versions SET reason = ?1 WHERE reason = ?2 AND in_use AND {chosen}",
            *(reason, Reason.RETRAIN, *(topic or ())),
        )

    def use(self, topic: Topic, version: int | None, learnt: int) -> None:
        """Answer with a version, or with none. It needs no retrain for changes up to `learnt`."""
        self._store.change(
            "UPDATE versions SET in_use = id IS ?3 "
            "WHERE cluster = ?1 AND lesion = ?2 AND (in_use OR id IS ?3)",
            *(*topic, version),
        )
        self._changes.mark_learnt(topic, learnt)

    def restore(self, version: int) -> None:
        """Use an earlier version, and set aside the labels that had not taught it."""
        with self._store.transaction():
            row = self._store.row(
                "SELECT cluster, lesion, as_of, set_aside FROM versions "
                "JOIN clusters ON clusters.id = cluster WHERE versions.id = ? AND retired IS NULL",
                version,
            )
            if row is None:
                raise StudyError(f"{self._store.folder}: version {version} is no longer kept")
            topic, left_out = Topic(row[0], row[1]), set(json.loads(row["set_aside"]))
            event = self._events.record("restore", cluster=topic.cluster, version=version)
            unlearnt = {x for x in self._labels(topic) if x > row["as_of"] or x in left_out}
            self._set_aside(topic, event, unlearnt)
            self.use(topic, version, learnt=event)

    def restore_untaught(self, topic: Topic) -> None:
        """Answer with no version, and set every label of the topic aside."""
        with self._store.transaction():
            event = self._events.record("restore", cluster=topic.cluster)
            self._set_aside(topic, event, set(self._labels(topic)))
            self.use(topic, None, learnt=event)

    def let_back_in(self, topic: Topic) -> None:
        """Let all the labels that were set aside teach again."""
        with self._store.transaction():
            event = self._events.record("let labels back in", cluster=topic.cluster)
            self._set_aside(topic, event, set())

    def labels_aside(self, topic: Topic) -> list[int]:
        """The ids of a topic's strokes, approvals and guests that are set aside."""
        rows = self._store.rows("SELECT label FROM set_aside WHERE lesion = ?", topic.lesion)
        return sorted({label for (label,) in rows} & self._labels(topic).keys()) if rows else []

    def _labels(self, topic: Topic) -> dict[int, int | None]:
        """The id of each of a topic's labels, with its photograph. A guest has none."""
        rows = self._store.rows(f"{_STROKES} UNION ALL {_APPROVALS} UNION ALL {_GUESTS}", *topic)
        return {row[0]: row[1] for row in rows}

    def _set_aside(self, topic: Topic, event: int, wanted: set[int]) -> None:
        """Make `wanted` the only labels of a topic that are set aside."""
        labels = self._labels(topic)
        for label in wanted.symmetric_difference(self.labels_aside(topic)):
            self._store.change(
                "INSERT INTO set_aside VALUES (?, ?)"
                if label in wanted
                else "DELETE FROM set_aside WHERE label = ? AND lesion = ?",
                *(label, topic.lesion),
            )
            if photo := labels[label]:
                self._changes.labels_changed(photo, event, [topic.lesion])
            else:
                self._changes.topic_changed(topic, event)
