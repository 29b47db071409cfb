"""What a grader answers about an eye, beside its masks."""

from dataclasses import dataclass

from drusenstudio.errors import InputError

SIZES = ("none", "small", "medium", "large")
NON_CENTRAL_ATROPHY, CENTRAL_ATROPHY = "non-central atrophy", "central atrophy"
NEOVASCULAR = "neovascular"
LATE_KINDS = (NON_CENTRAL_ATROPHY, CENTRAL_ATROPHY, NEOVASCULAR)
LATE_WITHOUT_KIND = {"none": False, "late, kind not given": True}
"""The words that a script may give in place of False and True."""


@dataclass(frozen=True)
class Observations:
    """One grader's answers that a drusen mask cannot give. None is unknown, or automatic.

    `late_amd` is False for none, one of LATE_KINDS, or True for late AMD whose kind is not given.
    """

    pigment: bool | None = None
    late_amd: bool | str | None = None
    reticular: bool | None = None
    drusen_size: str | None = None
    gradable: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(late := self.late_amd, str):
            object.__setattr__(self, "late_amd", LATE_WITHOUT_KIND.get(late, late))
        if not (_is_answer(self.late_amd) or self.late_amd in LATE_KINDS):
            kinds = ", ".join(map(repr, LATE_KINDS))
            raise InputError(f"late_amd is True, False, None or one of {kinds}, not {late!r}")
        answers = self.pigment, self.reticular, self.gradable
        if self.drusen_size not in (None, *SIZES) or not all(map(_is_answer, answers)):
            raise InputError(
                f"an answer is True, False or None, and a size is one of {', '.join(SIZES)}"
            )

    @property
    def is_late(self) -> bool | None:
        """Whether the eye has late AMD of any kind."""
        return None if self.late_amd is None else bool(self.late_amd)


def _is_answer(value: object) -> bool:
    return value is None or isinstance(value, bool)
