"""Everything that shows one open study: the photograph list beside the tabs."""

from functools import partial

from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget

from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.data.menu import DataMenu
from drusenstudio.gui.glaucoma.tab import GlaucomaTab
from drusenstudio.gui.graders_menu import GradersMenu
from drusenstudio.gui.grading.tab import GradingTab
from drusenstudio.gui.learning.shift_banner import ShiftBanner
from drusenstudio.gui.learning.tab import LearningTab
from drusenstudio.gui.photo_list import PhotoList
from drusenstudio.gui.review.agreement_tab import AgreementTab
from drusenstudio.gui.review.visits_tab import VisitsTab
from drusenstudio.gui.session import Session
from drusenstudio.gui.settings import saved_layout, settings
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.messages import confirm
from drusenstudio.study import Photo, Study


class Workspace(QSplitter):
    def __init__(self, study: Study, chores: Chores) -> None:
        super().__init__(childrenCollapsible=False)
        self.session, self._chores = Session(study, self), chores
        self.photos = PhotoList(self.session)
        self.grading = GradingTab(self.session, self.photos)
        self.clusters = LearningTab(self.session, chores)
        self.glaucoma = GlaucomaTab(self.session, chores)
        self.visits = VisitsTab(self.session, chores)
        self.data = DataMenu(self.session, chores, self)
        graders = GradersMenu(self.session, chores, self)
        self.agreement = AgreementTab(self.session, chores, graders)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.menus: list[QMenu] = [
            self.data,
            *self.grading.menus,
            self.glaucoma.menu,
            self.visits.menu,
            graders,
            self.clusters.menu,
        ]
        view, photograph = self.grading.view_menu, self.grading.photo_menu
        view.addSeparator()
        for index, (tab, title) in enumerate(
            (
                (self.grading, "Grading"),
                (self.glaucoma, "Glaucoma"),
                (self.visits, "Visits"),
                (self.clusters, "Learning"),
                (self.agreement, "Agreement"),
            )
        ):
            self.tabs.addTab(tab, title)
            add_action(
                view, f"{title} tab", f"Ctrl+{index + 1}", partial(self.tabs.setCurrentIndex, index)
            )
        photograph.addSeparator()
        add_action(photograph, "Remove from study…", "Ctrl+Delete", self._remove).setEnabled(
            not study.read_only
        )
        self.addWidget(self.photos)
        self.addWidget(self.tabs)
        self.setStretchFactor(1, 1)
        self.setSizes([230, 1130])
        self.restoreState(saved_layout("splitter"))
        self.clusters.photo_chosen.connect(self._grade)

        chores.ended.connect(self.session.catch_up)
        self.clusters.menu.addSeparator()
        self.shift_banner = ShiftBanner(self.session, chores, self.clusters.menu, self.tabs)
        self.state = theme.label(wrap=False)
        self.tabs.setCornerWidget(self.state)
        self.session.study_changed.connect(self._show_state)
        self.session.study_changed.emit()

    @property
    def busy(self) -> bool:
        return (
            self.session.busy
            or self.glaucoma.busy
            or self.agreement.busy
            or self.grading.canvas.busy
            or self.grading.trim_bar.busy
        )

    def _show_state(self) -> None:
        """Beside every tab: who is working, and why their strokes may teach nothing."""
        study, notes = self.session.study, []
        if study.learning.frozen:
            notes.append("The model is frozen.")
        if (teachers := study.learning.teachers) is not None and study.grader not in teachers:
            notes.append("Your gradings do not teach.")
        self.state.setStyleSheet(f"color: {theme.WARNING if notes else theme.MUTED}")
        notes.append(f"Working as {study.grader}{', blinded' if study.blinded else ''}  ")
        self.state.setText(" ".join(notes))

    def shut(self) -> None:
        self.session.photo_leaving.emit()
        settings().setValue("splitter", self.saveState())
        self._chores.ended.disconnect(self.session.catch_up)
        self._chores.stop()
        self.glaucoma.shut()
        self.agreement.shut()
        self.session.close()

    def _remove(self) -> None:
        photo = self.session.photo
        if photo and confirm(
            self,
            f"Remove {photo.name}, with its marks and approvals? This cannot be undone.",
            "Remove",
        ):
            self.session.show(None)
            self._chores.start("Removing", lambda _: self.session.study.remove_photo(photo))

    def _grade(self, photo: Photo) -> None:
        self.session.show(photo)
        self.tabs.setCurrentWidget(self.grading)
