"""Asks how the photographs are named, and shows what that would make of each."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.name_patterns import EXAMPLE, NamePattern, Names
from drusenstudio.gui import theme
from drusenstudio.gui.jobs import Lane
from drusenstudio.gui.widgets.rows import Column, RowsView
from drusenstudio.names import subject_key

_ABOUT = (
    "Write the pattern that the names follow, with {subject}, {eye}, {visit} and {date} where they "
    "stand. A * stands for any text, and a / parts folders. For a date that does not begin with "
    "the year, use {day}, {month} and {year}."
)


class _Preview(NamedTuple):
    name: str
    details: dict[str, str]
    problem: str = ""


def _detail_column(name: str) -> Column[_Preview]:
    return Column(name.capitalize(), lambda row: row.details.get(name, ""))


_COLUMNS: list[Column[_Preview]] = [
    Column("Name", lambda row: row.name),
    *map(_detail_column, ("subject", "eye", "visit", "date")),
    Column("", lambda row: row.problem, colour=lambda _: theme.WARNING),
]


class NamesDialog(QDialog):
    """Once it is accepted, `chosen` is the pattern, or "" to add the photographs without one."""

    def __init__(self, files: list[Path], guess: str, parent: QWidget, adding: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Subjects and visits from names")
        self.resize(900, 560)
        self.chosen, self._files, self._adding, self._lane = "", files, adding, Lane(self)
        self.pattern = QLineEdit(guess, placeholderText=f"For example: {EXAMPLE}")
        self.preview = RowsView(_COLUMNS, lambda row: row.name)
        self.summary = theme.label()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        role = QDialogButtonBox.ButtonRole.ActionRole
        self.use = buttons.addButton("Add with these details" if adding else "Use these", role)
        self.skip = buttons.addButton("Add without them", role)
        self.skip.setVisible(adding)
        self.skip.setAutoDefault(False)
        self.use.setDefault(True)
        form = QFormLayout(self)
        form.addRow(theme.label(_ABOUT, "note"))
        form.addRow("Pattern", self.pattern)
        for widget in (self.preview, self.summary, buttons):
            form.addRow(widget)
        self.pattern.textChanged.connect(self._read)
        self.use.clicked.connect(self._use)
        self.skip.clicked.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.finished.connect(lambda _: self._lane.close())
        self._show_problem("Reading the names…")
        self._read()

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def _read(self) -> None:
        self.use.setEnabled(False)  # until the preview shows what this pattern does
        self._lane.forget()
        try:
            pattern = NamePattern(self.pattern.text())
        except InputError as error:
            self._show_problem(f"Not yet: {error}" if self.pattern.text() else "")
        else:
            self._lane.submit(lambda: _previewed(Names(pattern, self._files)), self._show)

    def _show_problem(self, problem: str) -> None:
        self.preview.fill([_Preview(f"{one.parent.name}/{one.name}", {}) for one in self._files])
        self.preview.fit_columns()
        self.summary.setText(problem)

    def _show(self, found: tuple[Names, list[_Preview]]) -> None:
        names, rows = found
        self.preview.fill(rows)
        self.preview.fit_columns()
        self.summary.setText(_summary(names, self._adding))
        self.use.setEnabled(bool(names.found))

    def _use(self) -> None:
        self.chosen = self.pattern.text()
        self.accept()


def _previewed(names: Names) -> tuple[Names, list[_Preview]]:
    """The names with their rows. Those that need attention come first."""
    shown = names.pattern.shown
    return names, [
        *(
            _Preview(shown(file), {}, reason.removeprefix(f"{file}: "))
            for file, reason in names.ambiguous.items()
        ),
        *(_Preview(shown(file), {}, "does not match") for file in names.unmatched),
        *(_Preview(shown(file), details) for file, details in names.found.items()),
    ]


def _summary(names: Names, adding: bool) -> str:
    subjects = {subject_key(one["subject"]) for one in names.found.values() if "subject" in one}
    counts = {
        "Names that match": len(names.found),
        "Subjects": len(subjects),
        "No match, so no details": len(names.unmatched),
        f"Ambiguous, so {'not added' if adding else 'no details'}": len(names.ambiguous),
    }
    return " ".join(f"{what}: {n:,}." for what, n in counts.items() if n)
