"""The manual, read from the Markdown pages that ship with the program."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImageReader,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QListWidget, QTextBrowser, QWidget

from drusenstudio.bundled import MANUAL
from drusenstudio.gui import theme

_FIRST_PAGES = "grading", "running-a-study", "double-reading", "visits", "importing", "glaucoma"
_WIDEST_PICTURE_PX = 640


def _pages() -> list[Path]:
    """The clinician's pages in reading order, then the reference pages by name."""
    first = [MANUAL / f"{name}.md" for name in _FIRST_PAGES]
    return [page for page in dict.fromkeys(first + sorted(MANUAL.glob("*.md"))) if page.is_file()]


def _anchor(heading: str) -> str:
    """What a link calls a heading, by GitHub's rule."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class Manual(QDialog):
    """The pages beside the text of one. It stays open while the grader works."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("DrusenStudio manual")
        self.resize(1040, 680)
        self.pages = _pages()
        self.contents, self.text = QListWidget(), QTextBrowser(openLinks=False)
        self.search = QLineEdit(placeholderText="Find on this page")
        for page in self.pages:
            self.contents.addItem(page.read_text("utf-8").partition("\n")[0].lstrip("# "))
        grid = QGridLayout(self)
        grid.addWidget(self.search, 0, 0)
        grid.addWidget(self.contents, 1, 0)
        grid.addWidget(self.text, 0, 1, 2, 1)
        grid.setColumnStretch(1, 1)
        self.contents.currentRowChanged.connect(self._show_page)
        self.text.anchorClicked.connect(self.follow)
        self.search.returnPressed.connect(self._find)
        self.contents.setCurrentRow(0)

    def follow(self, link: QUrl) -> None:
        """Go to a page or heading of the manual. A web address opens in the browser."""
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif (page := MANUAL / link.path()) in self.pages or not link.path():
            if link.path():
                self.contents.setCurrentRow(self.pages.index(page))
            self._scroll_to(link.fragment())

    def _scroll_to(self, anchor: str) -> None:
        layout, top = self.text.document().documentLayout(), 0.0
        for block in self._blocks():
            if block.blockFormat().headingLevel() and _anchor(block.text()) == anchor:
                top = layout.blockBoundingRect(block).top()
        layout.documentSize()  # lays out the rest, so that the scroll bar reaches that far
        self.text.verticalScrollBar().setValue(round(top))

    def _find(self) -> None:
        if not self.text.find(self.search.text()):  # go round to the top
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(self.search.text())

    def _show_page(self, row: int) -> None:
        source = QUrl.fromLocalFile(self.pages[row])
        self.text.setSource(source, QTextDocument.ResourceType.MarkdownResource)
        self.text.document().setDocumentMargin(16)
        self._space_out()
        self._fit_pictures()
        self.text.verticalScrollBar().setValue(0)

    def _blocks(self) -> Iterator[QTextBlock]:
        document = self.text.document()
        return map(document.findBlockByNumber, range(document.blockCount()))

    def _space_out(self) -> None:
        """Give headings room and tables plain rules, which Qt's Markdown does not."""
        for block in self._blocks():
            if (style := block.blockFormat()).headingLevel():
                style.setTopMargin(18)
                style.setBottomMargin(6)
                QTextCursor(block).setBlockFormat(style)
        for table in self.text.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                rules = table.format()
                rules.setBorderCollapse(True)
                rules.setBorderBrush(QColor(theme.LINE))
                rules.setCellPadding(4)
                table.setFormat(rules)

    def _fit_pictures(self) -> None:
        document, found = self.text.document(), QTextCursor()
        while not (found := document.find("\N{OBJECT REPLACEMENT CHARACTER}", found)).isNull():
            picture = found.charFormat().toImageFormat()
            size = QImageReader(str(MANUAL / picture.name())).size()
            if size.width() > _WIDEST_PICTURE_PX:
                size.scale(_WIDEST_PICTURE_PX, size.height(), Qt.AspectRatioMode.KeepAspectRatio)
                picture.setWidth(size.width())
                picture.setHeight(size.height())
                found.setCharFormat(picture)
