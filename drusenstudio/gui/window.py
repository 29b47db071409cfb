"""The main window: opening and closing studies, the File menu and the status bar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSizePolicy, QVBoxLayout, QWidget

from drusenstudio.analysis.overview import Viewer
from drusenstudio.errors import DrusenStudioError, StudyNotWritableError
from drusenstudio.exchange.demo import demo_folder, demo_study
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.help_menu import HelpMenu
from drusenstudio.gui.settings import remember_study, saved_layout, settings
from drusenstudio.gui.start_screen import StartScreen
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.file_dialogs import ask_folder, ask_new
from drusenstudio.gui.widgets.messages import Banner, ask_text
from drusenstudio.gui.workspace import Workspace
from drusenstudio.study import Study

_WHO = "Your name, which is kept with everything that you grade:"
_UPGRADED = (
    "This study was upgraded from an earlier format, and the model is learning again from your "
    "gradings. Approved gradings are unchanged.\nIts old database is kept as {}"
)


def _backups(folder: Path) -> set[tuple[Path, int]]:
    """The databases that upgrades have left in a study, each with when it was written."""
    return {(file, file.stat().st_mtime_ns) for file in folder.glob("study.format-*.sqlite")}


def _title(study: Study | None) -> str:
    if study is None:
        return "DrusenStudio"
    return f"{study.folder.name}{' (read-only)' if study.read_only else ''} – DrusenStudio"


class MainWindow(QMainWindow):
    """Shows the start screen, or the `workspace` of one open study."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self._viewer: Viewer | None = None
        self.banner, self.chores, self.status = Banner(), Chores(), theme.label(wrap=False)
        self.chores.failed.connect(self.report)
        self.chores.said.connect(self.status.setText)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.status.setIndent(6)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self.chores)
        self._add_menus()
        self.setCentralWidget(centre := QWidget())
        self._pages = QVBoxLayout(centre)
        self._pages.setSpacing(0)
        self._pages.setContentsMargins(0, 0, 0, 0)
        self._pages.addWidget(self.banner)
        self._pages.addWidget(self._start, 1)
        self.setAcceptDrops(True)
        self.resize(1360, 730)
        self.restoreGeometry(saved_layout("window"))
        self._show_study(None)

    def _add_menus(self) -> None:
        menu, self._help = self.menuBar().addMenu("&File"), HelpMenu(self)
        self._start = StartScreen(
            [
                add_action(menu, "New study…", "Ctrl+N", self._ask_new, "folder-plus-outline"),
                add_action(menu, "Open study…", "Ctrl+O", self._ask_open, "folder-open-outline"),
                add_action(menu, "Open the demo", "Ctrl+Shift+D", self.open_demo, "play-outline"),
                self._help.manual,
            ]
        )
        menu.addSeparator()
        self._close_study = add_action(
            menu, "Close study", "Ctrl+W", lambda: self._show_study(None)
        )
        add_action(menu, "Quit", "Ctrl+Q", self.close)
        self.menuBar().addMenu(self._help)
        self._start.chosen.connect(self.open_study)

    @property
    def busy(self) -> bool:
        return self.chores.busy or bool(self.workspace and self.workspace.busy)

    @property
    def ready(self) -> bool:
        """Whether the grader has nothing to wait for. Learning may go on in the background."""
        return not self.chores.busy and (self.workspace is None or self.workspace.ready)

    def report(self, error: Exception) -> None:
        """Show an error that the user can act on. Any other is raised, for the crash reporter."""
        if not isinstance(error, DrusenStudioError):
            raise error
        self.banner.say(str(error))

    def open_study(self, folder: Path, opener: Callable[[Path], Study] = Study.open) -> None:
        """Show a study. One that cannot be written opens read-only, and the banner says why."""
        if self.workspace and self.workspace.session.study.folder == folder.absolute():
            self._show_study(None)
        self.banner.dismiss()
        backups = _backups(folder)
        try:
            try:
                study = opener(folder)
            except StudyNotWritableError as refusal:
                if not Study.exists(folder):
                    raise
                study = Study.open(folder, read_only=True)
                self.banner.say(f"{refusal}. It is shown read-only here.")
        except DrusenStudioError as error:
            self.report(error)
        else:
            for backup, _ in _backups(folder) - backups:
                self.banner.say(_UPGRADED.format(backup.absolute()))
            remember_study(study.folder)
            self._show_study(study)

    def _show_study(self, study: Study | None) -> None:
        if self.workspace:
            self.workspace.shut()
            for menu in self.workspace.menus:
                self.menuBar().removeAction(menu.menuAction())
            self.workspace.hide()
            self.workspace.deleteLater()
        self.workspace = Workspace(study, self.chores) if study else None
        self._start.setVisible(study is None)
        self._close_study.setEnabled(study is not None)
        self.status.clear()
        self.setWindowTitle(_title(study))
        if self.workspace:
            self.workspace.session.failed.connect(self.report)
            self.workspace.session.said.connect(self.status.setText)
            self.workspace.session.warned.connect(self.banner.say)
            self._viewer = Viewer.of(self.workspace.session.study)
            self.workspace.session.study_changed.connect(self._clear_for_masked_grader)
            self._pages.addWidget(self.workspace, 1)
            for menu in self.workspace.menus:
                self.menuBar().insertMenu(self._help.menuAction(), menu)

    def _clear_for_masked_grader(self) -> None:
        """Clear earlier messages when a masked grader sits down, since they may tell too much."""
        assert self.workspace
        before, self._viewer = self._viewer, Viewer.of(self.workspace.session.study)
        masking = self._viewer.masking
        if self._viewer != before and (masking.identity or masking.graders):
            self.banner.dismiss()
            self.status.clear()

    def _ask_new(self) -> None:
        if folder := ask_new(self, "Name a folder for the new study", "New study"):
            last = str(settings().value("grader", ""))
            if grader := ask_text(self, "New study", _WHO, last):
                settings().setValue("grader", grader)
                self.open_study(folder, partial(Study.create, grader=grader))

    def _ask_open(self) -> None:
        if folder := ask_folder(self, "Open a study's folder"):
            self.open_study(folder)

    def open_demo(self) -> None:
        self._show_study(None)
        self.chores.start(
            "Preparing the demo",
            lambda _: demo_study(demo_folder()).close(),
            lambda _: self.open_study(demo_folder()),
        )

    def add(self, paths: list[Path]) -> None:
        """Open a study, or add photographs, asking first for a study if none is open."""
        if len(paths) == 1 and Study.exists(paths[0]):
            self.open_study(paths[0])
            return
        if paths and not self.workspace:
            self._ask_new()
        if paths and self.workspace:
            self.workspace.data.add(paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # never a move, which would delete the files
        event.accept()
        self.add([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self._show_study(None)
        self.chores.stop()
        settings().setValue("window", self.saveGeometry())
