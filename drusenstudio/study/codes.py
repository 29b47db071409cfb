"""Stand-ins for names, which only the study's secret key can trace back."""

import hmac
from uuid import UUID

from drusenstudio.names import folded, subject_key
from drusenstudio.study.storage.store import Store


class Codes:
    """Makes the codes of de-identified exports. It is reached as `study.codes`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._key = bytes.fromhex(store.setting("key"))

    def of(self, kind: str, name: str) -> str:
        """The code for a name of some kind, such as a "photo" by its `file`."""
        return f"{kind}_{self._digest(kind, name).hex()[:12]}"

    def uid(self, kind: str, name: str) -> str:
        """A DICOM UID for a name of some kind. It is the same at every export of this study."""
        return f"2.25.{UUID(bytes=self._digest(f'{kind} uid', name)[:16], version=4).int}"

    def lot(self, subject: str) -> float:
        """A number from 0 up to 1 that looks random, and never changes for a subject."""
        return int.from_bytes(self._digest("subject", subject_key(subject))[:6]) / 2**48

    def _digest(self, kind: str, name: str) -> bytes:
        return hmac.digest(self._key, f"{kind} {name}".encode(), "sha256")

    def subject(self, name: str) -> str:
        """One code for every spelling of a subject, made from that of their first photograph."""
        query = "SELECT subject FROM photos WHERE subject_key = ? ORDER BY id LIMIT 1"
        return self.of("subject", folded(self._store.value(query, subject_key(name)) or name))
