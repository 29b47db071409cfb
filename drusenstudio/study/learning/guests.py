"""Guests: the samples that other sites' packs have brought."""

from collections.abc import Callable

from drusenstudio.learning.clustering import Profile
from drusenstudio.learning.packs import PackedSource
from drusenstudio.study.changes import Changes, Topic
from drusenstudio.study.events import Events
from drusenstudio.study.learning.samples import Source
from drusenstudio.study.storage.store import Store

# Earlier revisions are kept, so that undoing a pack can bring them back.
LATEST = "revision = (SELECT max(revision) FROM guests AS other WHERE other.source = guests.source)"
_TEACHING = (
    f"{LATEST} AND (id, lesion) NOT IN (SELECT label, lesion FROM set_aside) "
    "AND source NOT IN (SELECT source FROM label_changes)"
)


class Guests:
    """Keeps other sites' samples, one photograph's to a guest."""

    def __init__(self, store: Store, events: Events, changes: Changes) -> None:
        self._store, self._events, self._changes = store, events, changes

    def of(self, topic: Topic, feature_set: str) -> list[Source]:
        """The guests that teach an ensemble, among those made with one feature set."""
        rows = self._store.rows(
            "SELECT id FROM guests INDEXED BY guests_by_source "
            f"WHERE cluster = ? AND lesion = ? AND features = ? AND {_TEACHING}",
            *topic,
            feature_set,
        )
        return [Source("guests", row) for (row,) in rows]

    def shared_ensemble(self, sources: list[Source]) -> bytes | None:
        """The ensemble that came with these guests, if they all came with one and none has left."""
        query = "SELECT id FROM guests WHERE ensemble = (SELECT ensemble FROM guests WHERE id = ?)"
        if {row for (row,) in self._store.rows(query, sources[0].row)} != {x.row for x in sources}:
            return None
        return self._store.value("SELECT ensemble FROM guests WHERE id = ?", sources[0].row)

    def revisions(self) -> dict[str, int]:
        """The highest revision held of each source."""
        rows = self._store.rows("SELECT source, max(revision) FROM guests GROUP BY source")
        return {row[0]: row[1] for row in rows}

    def topics_of(self, source: str) -> list[Topic]:
        """The ensembles that any revision of a source has taught."""
        query = "SELECT cluster, lesion FROM guests WHERE source = ? AND cluster"
        return [Topic(*row) for row in self._store.rows(query, source)]

    def add(self, packed: PackedSource, cluster: int | None, merge: int) -> None:
        """Store a source from a pack as a guest of a cluster, and make its ensembles due."""
        event = self._events.record("take samples")
        self._store.insert(
            "guests",
            id=event,
            cluster=cluster,
            lesion=packed.lesion,
            merge=merge,
            source=packed.source,
            revision=packed.revision,
            features=packed.feature_set,
            profile=packed.profile and packed.profile.to_bytes(),
            ensemble=packed.ensemble,
            samples=packed.samples,
        )
        for topic in self.topics_of(packed.source):
            self._changes.topic_changed(topic, event)

    def became_own(self, source: str) -> None:
        """Retrain without a source's guests, now that a merged copy has brought its gradings."""
        if topics := self.topics_of(source):
            event = self._events.record("drop samples")
            for topic in topics:
                self._changes.topic_changed(topic, event)

    def last_merge(self) -> int | None:
        """The event at which the last pack was merged, or None."""
        return self._store.value("SELECT max(merge) FROM guests")

    def remove_merge(self, merge: int, event: int) -> None:
        """Delete the guests that one pack brought, and make their ensembles due."""
        for (source,) in self._store.rows("SELECT source FROM guests WHERE merge = ?", merge):
            for topic in self.topics_of(source):
                self._changes.topic_changed(topic, event)
        self._store.change("DELETE FROM guests WHERE merge = ?", merge)

    def rehouse(self, host: Callable[[Profile], int]) -> None:
        """Give the guests of retired clusters the homes that `host` finds for them."""
        for guest, lesion, profile in self._store.rows(
            "SELECT id, lesion, profile FROM guests "
            "WHERE cluster IN (SELECT id FROM clusters WHERE retired)"
        ):
            home = host(Profile.from_bytes(profile))
            self._store.change("UPDATE guests SET cluster = ? WHERE id = ?", home, guest)
            self._changes.topic_changed(Topic(home, lesion), guest)

    def for_pack(self) -> list[PackedSource]:
        """The guests to pass on, with the withdrawals that have come.

        An ensemble is left behind once a guest that taught it has gone.
        """
        rows = self._store.rows(
            "SELECT source, revision, lesion, features, samples, profile, ensemble FROM guests "
            f"WHERE {_TEACHING}"
        )
        query = f"SELECT DISTINCT ensemble FROM guests WHERE ensemble NOTNULL AND NOT ({_TEACHING})"
        outdated = {ensemble for (ensemble,) in self._store.rows(query)}
        return [
            PackedSource(
                source,
                revision,
                lesion,
                features,
                samples,
                profile and Profile.from_bytes(profile),
                None if ensemble in outdated else ensemble,
            )
            for source, revision, lesion, features, samples, profile, ensemble in rows
        ]
