"""What the program remembers between runs: its layout, and the folders of recent studies."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from drusenstudio.bundled import USER_FOLDERS
from drusenstudio.study import Study

_MOST_RECENT = 8


def settings() -> QSettings:
    file = USER_FOLDERS.user_config_path / "settings.ini"
    return QSettings(str(file), QSettings.Format.IniFormat)


def saved_layout(name: str) -> QByteArray:
    """The stored geometry of the window or a splitter. It is empty on a first run."""
    stored = settings().value(name)
    return stored if isinstance(stored, QByteArray) else QByteArray()


def recent_studies() -> list[Path]:
    """The folders of the studies last opened that still exist, newest first."""
    folders = map(Path, str(settings().value("recent", "")).splitlines())
    return [folder for folder in folders if Study.exists(folder)]


def remember_study(folder: Path) -> None:
    folders = list(dict.fromkeys([folder, *recent_studies()]))[:_MOST_RECENT]
    settings().setValue("recent", "\n".join(map(str, folders)))
