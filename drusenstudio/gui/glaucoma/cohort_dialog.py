"""The "Train from cohort" dialog."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from drusenstudio.errors import DrusenStudioError
from drusenstudio.exchange.cohorts.cohort import read_cohort
from drusenstudio.exchange.cohorts.measuring import measure_cohort
from drusenstudio.glaucoma import PREVALENCE, evaluation
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.gui import theme
from drusenstudio.gui.chores import Chores
from drusenstudio.gui.widgets.tables import Table
from drusenstudio.parallel import Progress
from drusenstudio.render.glaucoma import METHOD_HEADINGS, method_rows

_Result = tuple[GlaucomaModel, list[list[str]], list[str]]


class _FileField(QLineEdit):
    def __init__(self, hint: str) -> None:
        super().__init__(placeholderText=hint)
        browse = self.addAction(
            theme.icon("folder-open-outline"), QLineEdit.ActionPosition.TrailingPosition
        )
        browse.triggered.connect(
            lambda: self.setText(QFileDialog.getOpenFileName(self, hint)[0] or self.text())
        )

    def path(self) -> Path | None:
        return Path(self.text()) if self.text() else None


class CohortDialog(QDialog):
    """Evaluates and trains a model on a cohort. `chosen` gives it, if the user wants it used."""

    chosen = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Train from cohort")
        self.resize(720, 560)
        self._model: GlaucomaModel | None = None
        self.cohort = _FileField("A CSV or Excel table with photo, label and subject")
        self.genotypes = _FileField("Optional: PLINK .bed or .raw, VCF, or a table")
        self.snps = _FileField("Optional: the SNPs to use, one a line")
        self.columns = QLineEdit(
            placeholderText="Optional: the table's numeric columns, such as iop, cct"
        )
        self.prevalence = QDoubleSpinBox(
            suffix=" %", decimals=1, minimum=0.1, maximum=99.0, value=100 * PREVALENCE
        )
        self.baselines = QCheckBox("Also compare with three other published methods (slower)")
        self.results = Table(*METHOD_HEADINGS)
        self.notes, self.chores = QPlainTextEdit(readOnly=True), Chores()
        self.train, self.use = QPushButton("Train"), QPushButton("Use this model in the study")
        self.use.setEnabled(False)
        self._lay_out()
        self.train.clicked.connect(self._train)
        self.use.clicked.connect(self._use)
        self.chores.failed.connect(self._failed)
        self.chores.ended.connect(lambda: self.train.setEnabled(True))
        self.finished.connect(self.chores.stop)

    def _lay_out(self) -> None:
        form, buttons = QFormLayout(self), QHBoxLayout()
        for text, widget in (
            ("Cohort", self.cohort),
            ("Genotypes", self.genotypes),
            ("SNP list", self.snps),
            ("Measures for training only", self.columns),
            ("Prevalence among your patients", self.prevalence),
            ("", self.baselines),
        ):
            form.addRow(text, widget)
        form.addRow(theme.label("Ten rounds, each trained on half of the subjects", "heading"))
        form.addRow(self.results)
        form.addRow(self.notes)
        buttons.addWidget(self.chores)
        buttons.addStretch()
        buttons.addWidget(self.train)
        buttons.addWidget(self.use)
        buttons.addWidget(close := QPushButton("Close"))
        close.clicked.connect(self.reject)
        form.addRow(buttons)

    def _train(self) -> None:
        table, genotypes, snps = self.cohort.path(), self.genotypes.path(), self.snps.path()
        if table is None:
            self.notes.setPlainText("Choose a cohort's table first.")
            return
        columns = [name.strip() for name in self.columns.text().split(",") if name.strip()]
        methods = evaluation.TABLE_1 if self.baselines.isChecked() else ("SVM", "SVM+")
        prevalence = self.prevalence.value() / 100

        def work(progress: Progress) -> _Result:
            measured = measure_cohort(
                read_cohort(table, genotypes, snps, columns), progress=progress
            )
            outcomes = measured.evaluate(methods, progress=progress)
            rows = method_rows(evaluation.table_1(outcomes))
            return measured.train(prevalence, progress), rows, measured.failures + measured.notes

        for button in (self.train, self.use):
            button.setEnabled(False)
        self.results.fill([])
        self.notes.clear()
        self.chores.start("Examining, evaluating, then training", work, self._trained)

    def _trained(self, result: _Result) -> None:
        self._model, rows, notes = result
        self.results.fill(rows)
        self.notes.setPlainText("\n".join([str(self._model), *notes]))
        self.use.setEnabled(True)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, DrusenStudioError):
            raise error
        self.notes.setPlainText(str(error))

    def _use(self) -> None:
        self.chosen.emit(self._model)
        self.accept()
