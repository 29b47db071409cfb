"""What a grader answers about an eye, beside its masks."""

from dataclasses import dataclass

from drusenstudio.errors import InputError

SIZES = ("none", "small", "medium", "large")


@dataclass(frozen=True)
class Observations:
    """One grader's answers that a drusen mask cannot give. None is unknown, or automatic."""

    pigment: bool | None = None
    late_amd: bool | None = None
    reticular: bool | None = None
    drusen_size: str | None = None
    gradable: bool | None = None

    def __post_init__(self) -> None:
        answers = self.pigment, self.late_amd, self.reticular, self.gradable
        if self.drusen_size not in (None, *SIZES) or not all(
            x is None or isinstance(x, bool) for x in answers
        ):
            raise InputError(
                f"an answer is True, False or None, and a size is one of {', '.join(SIZES)}"
            )
