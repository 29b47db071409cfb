"""Who is working on a study, and what they may see."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple, Protocol

from drusenstudio.errors import InputError, StudyError
from drusenstudio.names import folded
from drusenstudio.study.codes import Codes
from drusenstudio.study.storage.store import Store

_FIRST_GRADER = "Grader"
_OVERSEER = ""


@dataclass(frozen=True)
class Masking:
    """What is hidden from a grader.

    `graders` hides other graders' work, and `model` hides every prediction. `identity` hides each
    photograph's subject, date, visit and file name.
    """

    graders: bool = False
    model: bool = False
    identity: bool = False

    @property
    def hidden(self) -> list[str]:
        """What is hidden, in words."""
        words = {"graders": "other graders", "model": "the model", "identity": "identity"}
        return [words[switch] for switch, on in vars(self).items() if on]


class _Role(NamedTuple):
    """Whose work a thread reads and writes, and whose masking applies to it."""

    grader: str
    viewer: str


class _Named(Protocol):
    """The part of a `Photo` that its title is made from."""

    @property
    def name(self) -> str: ...

    @property
    def file(self) -> str: ...


_roles: ContextVar[Mapping["Graders", _Role]] = ContextVar("roles", default=MappingProxyType({}))


class Graders:
    """The study's graders, reached as `study.graders`. Iterating over it gives their names."""

    def __init__(self, store: Store, codes: Codes) -> None:
        self._store, self._codes = store, codes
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
    def _role(self) -> _Role:
        return _roles.get().get(self, _Role(self._usual, self._usual))

    @property
    def present(self) -> str:
        """The grader as whom this thread sees and acts. It is "" while a study is overseen."""
        return self._role.grader

    def named(self, name: str) -> str:
        """A grader's name as this study spells it, since "bea" is Bea."""
        if not (name := name.strip()):
            raise InputError("a grader's name cannot be empty")
        return next((one for one in self if folded(one) == folded(name)), name)

    def enrol(self, name: str) -> str:
        """List a grader who may have done no work yet. Returns the study's spelling of the name."""
        name = self.named(name)
        self.keep_masking(name, self.masking_of(name))
        return name

    def switch(self, name: str, remember: bool) -> None:
        """Work as another grader. With `remember`, the study opens as them next time."""
        name = self.named(name)
        if remember and not self._store.read_only:
            self._store.set_setting("grader", name)
        self._usual = name

    def oversee(self) -> None:
        """Work as none of the graders from now on, so that nobody's masking hides anything."""
        self._usual = _OVERSEER

    def present_has_work(self) -> bool:
        """Whether the present grader has painted or approved anything."""
        query = "SELECT ? IN (SELECT grader FROM strokes UNION SELECT grader FROM approvals)"
        return bool(self._store.value(query, self.present))

    def working_as(self, name: str) -> AbstractContextManager[None]:
        """Within it, this thread and its `parallel.ahead` workers act as another grader."""
        name = self.named(name)
        return self._playing(_Role(name, viewer=name))

    def seeing_as(self, grader: str | None) -> AbstractContextManager[None]:
        """Within it, this thread reads another grader's work, under the present grader's masking.

        None is the present grader. Anyone else is refused while other graders are masked.
        """
        if grader not in (None, *self._role):
            self.require_graders()
        return self._playing(self._role._replace(grader=grader or self.present))

    def unmasked(self) -> AbstractContextManager[None]:
        """Within it, nothing is hidden. It is for calculations that show nothing of what they read."""
        return self._playing(self._role._replace(viewer=_OVERSEER))

    @contextmanager
    def _playing(self, role: _Role) -> Iterator[None]:
        before = _roles.set({**_roles.get(), self: role})
        try:
            yield
        finally:
            _roles.reset(before)

    @property
    def masking(self) -> Masking:
        """What is hidden from the present grader."""
        return self.masking_of(self._role.viewer)

    def masking_of(self, grader: str) -> Masking:
        query = "SELECT graders, model, identity FROM masking WHERE grader = ?"
        return Masking(*map(bool, self._store.row(query, grader) or ()))

    def keep_masking(self, grader: str, masking: Masking) -> None:
        """Store switches that have been recorded, here or in a copy of the study."""
        self._store.replace("masking", grader=grader, **vars(masking))

    def require_graders(self) -> None:
        """Raise StudyError if other graders' work is hidden from the present grader."""
        if self.masking.graders:
            raise StudyError(f"{self._role.viewer} is blinded to other graders' work")

    def require_identity(self, to_do: str) -> None:
        """Raise StudyError if identity is hidden. `to_do` ends the message, as in "export"."""
        if self.masking.identity:
            raise StudyError(
                f"Subjects and dates are hidden from {self._role.viewer}, who therefore "
                f"cannot {to_do}."
            )

    def title(self, photo: _Named) -> str:
        """What to call a photograph on screen: its file's name, unless identity is hidden."""
        return self.neutral_title(photo) if self.masking.identity else photo.name

    def neutral_title(self, photo: _Named) -> str:
        """A title that tells nothing. It is the start of the photograph's code in exports."""
        return f"Photo {self._codes.of('photo', photo.file).removeprefix('photo_')[:8]}"
