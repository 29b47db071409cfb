"""Failures that a user can act on. Each message names the file and the cause."""


class DrusenStudioError(Exception):
    """Base of the errors that are shown to users as they are, without a traceback."""


class InputError(DrusenStudioError, ValueError):
    """A photograph, mask or table cannot be used."""


class NotAFundusError(InputError):
    """A picture was read, but it is no fundus photograph."""


class OtherKindError(NotAFundusError):
    """A DICOM file says that it is something else, such as a report, an OCT scan or an angiogram."""


class NotRedFreeError(NotAFundusError):
    """A grey picture does not look red-free. It is read if the user says that it is."""


class UnclearMasksError(InputError):
    """The user must say what some of a set of masks' values or labels mean."""


class StudyError(DrusenStudioError):
    """A study cannot be opened or changed as asked."""


class ApprovedError(StudyError):
    """A photograph must be reopened before it can be changed so."""


class DamagedCopyError(StudyError, InputError):
    """A study's copy of one photograph is missing or damaged. The rest of the study is usable."""


class StudyNotWritableError(StudyError):
    """A study has another writer or lies in a read-only place. It may still be read."""
