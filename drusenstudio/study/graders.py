"""Who is working on a study, and what they may see."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import MappingProxyType

from drusenstudio.errors import InputError, StudyError
from drusenstudio.names import folded
from drusenstudio.study.storage.store import Store

_FIRST_GRADER = "Grader"
_acting: ContextVar[Mapping["Graders", str]] = ContextVar("acting", default=MappingProxyType({}))


@dataclass(frozen=True)
class Masking:
    """What is hidden from a grader: other graders' work, the model, and the subject and date."""

    graders: bool = False
    model: bool = False
    identity: bool = False


class Graders:
    """Reached as `study.graders`. Iterating over it gives their names."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._usual: str = store.setting("grader") or _FIRST_GRADER

    def __iter__(self) -> Iterator[str]:
        rows = self._store.rows(
            "SELECT grader FROM strokes UNION SELECT grader FROM approvals "
            "UNION SELECT grader FROM observations UNION SELECT grader FROM masking "
            "UNION SELECT grader FROM disc_readings UNION SELECT ?",
            self.present,
        )
        return (name for (name,) in rows if name)

    @property
    def present(self) -> str:
        """The grader as whom this thread sees and acts. It is "" while a study is overseen."""
        return _acting.get().get(self, self._usual)

    def named(self, name: str) -> str:
        """A grader's name as this study spells it, since "bea" is Bea."""
        if not (name := name.strip()):
            raise InputError("a grader's name cannot be empty")
        return next((one for one in self if folded(one) == folded(name)), name)

    def switch(self, name: str, remember: bool) -> None:
        """Work as another grader. With `remember`, the study opens as them next time."""
        name = self.named(name)
        if remember and not self._store.read_only:
            self._store.set_setting("grader", name)
        self._usual = name

    def oversee(self) -> None:
        """Work as none of the graders, so that nobody's blinding hides anything."""
        self._usual = ""

    def present_has_work(self) -> bool:
        query = "SELECT ? IN (SELECT grader FROM strokes UNION SELECT grader FROM approvals)"
        return bool(self._store.value(query, self.present))

    def working_as(self, name: str) -> AbstractContextManager[None]:
        """Within it, this thread and its `parallel.ahead` workers act as another grader."""
        return self._acting_as(self.named(name))

    def seeing_as(self, grader: str | None) -> AbstractContextManager[None]:
        """Like `working_as`, but refused to a blinded grader. None is the present grader."""
        if grader not in (None, self.present) and self.masking.graders:
            raise StudyError(f"{self.present} is blinded, so other graders' work is hidden")
        return self._acting_as(grader or self.present)

    @contextmanager
    def _acting_as(self, grader: str) -> Iterator[None]:
        before = _acting.set({**_acting.get(), self: grader})
        try:
            yield
        finally:
            _acting.reset(before)

    @property
    def masking(self) -> Masking:
        """What is hidden from the present grader."""
        query = "SELECT graders, model, identity FROM masking WHERE grader = ?"
        return Masking(*map(bool, self._store.row(query, self.present) or ()))

    def keep_masking(self, grader: str, masking: Masking) -> None:
        """Store switches that have been recorded, here or in a copy of the study."""
        self._store.replace("masking", grader=grader, **vars(masking))
