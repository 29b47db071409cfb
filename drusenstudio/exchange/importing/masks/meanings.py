"""Says what a label means, where it can mean only one thing, and reads the user's own mapping."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.masks.model import BACKGROUND, CANNOT_GRADE, LEFT_OUT
from drusenstudio.labels import (
    ATROPHY,
    BUILT_IN_LESIONS,
    DEPIGMENTATION,
    DRUSEN,
    HYPERPIGMENTATION,
    RETICULAR,
)
from drusenstudio.names import folded

THE_REST = "*"
_KIND = (
    r"(soft|hard|small|medium|intermediate|large|confluent|cuticular|calcified"
    r"|(in)?distinct|macular|retinal)"
)
_VOCABULARY = {
    DRUSEN: rf"({_KIND} ?)*drus(en?|ens|as?)( {_KIND})*( ?\d+)?",
    RETICULAR: r"(reticular )?pseudo ?drusen?|reticular drusen|subretinal drusenoid deposits?|rpd|sdd",
    HYPERPIGMENTATION: r"hyper ?pigmentations?",
    DEPIGMENTATION: r"(de|hypo) ?pigmentations?",
    ATROPHY: r"geographic atrophy|ga",
    "haemorrhage": r"(retinal )?ha?emorrhages?",
    BACKGROUND: r"background|bg",
    CANNOT_GRADE: r"cannot grade|ungrade?able|ignore|void",
    # These are surely none of the lesions above, or, like plain "atrophy", surely not drusen.
    LEFT_OUT: r"left out|(optic )?(dis[ck]|cup)( drusen)?|optic nerve( head)?|fovea|macula"
    r"|(blood )?vessels?|(peripapillary )?atrophy|((hard|soft) )?exudates?|scars?"
    r"|microaneurysms?|cotton wool spots?",
}


def _plain(label: str) -> str:
    return folded(re.sub(r"[_\-*(),:]", " ", label))


@dataclass(frozen=True)
class Meanings:
    """What the user has said of a set of masks.

    `mapping` leads from a value, colour, range or label to a lesion, "background", "cannot grade"
    or "left out". `lesion` is what a mask shows if it names none. `known` are the study's lesions.
    """

    mapping: Mapping[str, str] = field(default_factory=dict)
    lesion: str | None = None
    known: tuple[str, ...] = ()

    def spelled(self, name: str) -> str:
        """A lesion's name as the study has it, or else as it is given."""
        known = (*self.known, *BUILT_IN_LESIONS, BACKGROUND, CANNOT_GRADE, LEFT_OUT)
        return next((one for one in known if _plain(one) == _plain(name)), " ".join(name.split()))

    def target(self, name: str) -> str:
        """What the user means by the right side of a mapping. A new name is a new lesion."""
        meant = self.recognised(name)
        return self.spelled(name) if meant in (None, LEFT_OUT) else str(meant)

    def recognised(self, label: str) -> str | None:
        """What a label means by itself, or None if it could mean several things."""
        words = _plain(label)
        if found := [one for one in self.known if _plain(one) == words]:
            return found[0]
        meant = next((one for one, form in _VOCABULARY.items() if re.fullmatch(form, words)), None)
        if meant in (None, LEFT_OUT) and self.lesion and _plain(self.lesion) == words:
            return self.spelled(self.lesion)
        return meant

    def key_for(self, *spellings: str) -> str | None:
        """The entry of the mapping that names a class, by the first of its spellings that has one."""
        keys = {folded(key): key for key in self.mapping}
        for spelling in map(folded, spellings):
            if spelling in keys:
                return keys[spelling]
            if spelling.isdecimal():
                for key, (low, high) in self._ranges().items():
                    if low <= int(spelling) <= high:
                        return key
        return None

    def _ranges(self) -> dict[str, tuple[int, int]]:
        found = {key: re.fullmatch(r"(\d{1,5})-(\d{1,5})", key) for key in self.mapping}
        return {key: (int(one[1]), int(one[2])) for key, one in found.items() if one}

    @property
    def cut(self) -> int | None:
        """Where a probability map is to be split: at the start of the highest range."""
        return max((low for low, _ in self._ranges().values()), default=None) or None


def parse_mapping(options: Iterable[str]) -> dict[str, str]:
    """Read options such as "1=drusen,2=background"."""
    mapping: dict[str, str] = {}
    for option in options:
        if not re.fullmatch(r"([^=]+=[^=,]*[^=,\s][^=,]*(,|$))+", option):
            raise InputError(f"--map {option}: write it as VALUE=MEANING, such as 1=drusen")
        for name, meaning in re.findall(r"([^=]+)=([^=,]+),?", option):
            if mapping.setdefault(name.strip(), meaning.strip()) != meaning.strip():
                raise InputError(f"--map gives {name.strip()} two meanings")
    return mapping
