"""Asks for a file or a folder. None means that the grader cancelled."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


def ask_file(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title)[0]
    return Path(name) if name else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_new(parent: QWidget, title: str, suggested: str) -> Path | None:
    """Ask for a name to save under. Only files of the suggested kind are listed."""
    name = QFileDialog.getSaveFileName(parent, title, suggested, f"*{Path(suggested).suffix}")[0]
    return Path(name) if name else None
