"""Stand-ins for names, which only the study's secret key can trace back."""

import hmac

from drusenstudio.names import folded, subject_key
from drusenstudio.study.storage.store import Store


class Codes:
    """Reached as `study.codes`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, kind: str, name: str) -> str:
        """The code for a name of some kind, such as a "photo" by its `file`."""
        key = bytes.fromhex(self._store.setting("key"))
        return f"{kind}_{hmac.new(key, f'{kind} {name}'.encode(), 'sha256').hexdigest()[:12]}"

    def subject(self, name: str) -> str:
        """One code for every spelling of a subject, made from that of their first photograph."""
        query = "SELECT subject FROM photos WHERE subject_key = ? ORDER BY id LIMIT 1"
        return self.of("subject", folded(self._store.value(query, subject_key(name)) or name))
