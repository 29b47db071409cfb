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
from drusenstudio.gui.review.overview_tab import OverviewTab
from drusenstudio.gui.review.visits_tab import VisitsTab
from drusenstudio.gui.session import Session
from drusenstudio.gui.settings import saved_layout, settings
from drusenstudio.gui.widgets.actions import add_action
from drusenstudio.gui.widgets.messages import confirm
from drusenstudio.parallel import Progress, counted
from drusenstudio.study import Photo, Study


class Workspace(QSplitter):
    """Builds the tabs and their `menus` around one `session`, and passes between them."""

    def __init__(self, study: Study, chores: Chores) -> None:
        super().__init__(childrenCollapsible=False)
        self.session, self._chores = Session(study, self), chores
        self.photos = PhotoList(self.session)
        self.grading = GradingTab(self.session, self.photos)
        self.clusters = LearningTab(self.session, chores)
        self.glaucoma = GlaucomaTab(self.session, chores)
        self.visits = VisitsTab(self.session, chores)
        self.overview = OverviewTab(self.session, chores)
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
                (self.overview, "Overview"),
            )
        ):
            self.tabs.addTab(tab, title)
            add_action(
                view, f"{title} tab", f"Ctrl+{index + 1}", partial(self.tabs.setCurrentIndex, index)
            )
        photograph.addSeparator()
        add_action(photograph, "Remove from study…", "Ctrl+Delete", self._remove_open).setEnabled(
            not study.read_only
        )
        self.addWidget(self.photos)
        self.addWidget(self.tabs)
        self.setStretchFactor(1, 1)
        self.setSizes([230, 1130])
        self.restoreState(saved_layout("splitter"))
        self.clusters.photo_chosen.connect(self._grade)
        self.overview.photo_chosen.connect(self._grade)
        self.overview.disagreement_chosen.connect(self._settle)
        self.overview.removal_asked.connect(self._remove)
        self.photos.finished_with.connect(self._focus_tab)
        self.photos.disagreement_chosen.connect(self._settle)
        self.session.backlog.progressed.connect(self._show_learning)

        chores.ended.connect(self.session.catch_up)
        self.clusters.menu.addSeparator()
        self.shift_banner = ShiftBanner(self.session, chores, self.clusters.menu, self.tabs)
        self._learning = ""
        self.state = theme.label(wrap=False)
        self.tabs.setCornerWidget(self.state)
        self.session.study_changed.connect(self._show_state)
        self.session.study_changed.emit()

    @property
    def ready(self) -> bool:
        """Whether everything on screen is up to date. A backlog may still be being learnt."""
        parts = self.session, self.photos, self.glaucoma, self.agreement, self.overview
        return not any(one.busy for one in (*parts, self.grading.canvas, self.grading.trim_bar))

    @property
    def busy(self) -> bool:
        return not self.ready or self.session.backlog.busy

    def _show_learning(self, done: int, total: int) -> None:
        self._learning = f"Learning: {done:,} of {total:,}." if total else ""
        self._show_state()

    def _show_state(self) -> None:
        """Say beside every tab who is working, what is hidden, and why strokes may teach nothing."""
        study, notes = self.session.study, []
        if study.learning.frozen:
            notes.append("The model is frozen.")
        if (teachers := study.learning.teachers) is not None and study.grader not in teachers:
            notes.append("Your gradings do not teach.")
        self.state.setStyleSheet(f"color: {theme.WARNING if notes else theme.MUTED}")
        hidden = ", ".join(study.masking.hidden)
        who = f"Working as {study.grader}{hidden and f', masked to {hidden}'}  "
        self.state.setText(" ".join(filter(None, [self._learning, *notes, who])))
        self.state.setToolTip(theme.plain_tip(self.state.text()))

    def shut(self) -> None:
        """Stop all background work, and close the study."""
        self.session.photo_leaving.emit()
        settings().setValue("splitter", self.saveState())
        self._chores.ended.disconnect(self.session.catch_up)
        self._chores.stop()
        self.photos.shut()
        self.overview.shut()
        self.glaucoma.shut()
        self.agreement.shut()
        self.session.close()

    def _remove_open(self) -> None:
        if self.session.photo:
            self._remove([self.session.photo])

    def _remove(self, photos: list[Photo]) -> None:
        def remove(progress: Progress) -> None:
            for photo in counted(photos, progress):
                study.remove_photo(photo)

        study = self.session.study
        which = study.title(photos[0]) if len(photos) == 1 else f"{len(photos):,} photographs"
        question = (
            f"Remove {which}, with every grader's marks and approvals? This cannot be undone."
        )
        if confirm(self, question, "Remove"):
            if self.session.photo in photos:
                self.session.show(None)
            self._chores.start("Removing", remove)

    def _grade(self, photo: Photo) -> None:
        self.session.show(photo)
        self.tabs.setCurrentWidget(self.grading)

    def _settle(self, photo: Photo) -> None:
        self.session.show(photo)
        self.tabs.setCurrentWidget(self.agreement)
        self.agreement.open_disagreement(photo)

    def _focus_tab(self) -> None:
        """Take the keyboard from the list's filter, and give it to the picture that is shown."""
        self.photos.filter.clearFocus()
        for picture in (self.grading.canvas, self.glaucoma.disc):
            if picture.isVisible():
                picture.setFocus()
