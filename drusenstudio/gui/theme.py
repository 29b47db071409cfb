"""The dark theme. Graders judge faint contrast best in a dim, neutral surround."""

import html

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette
from PySide6.QtWidgets import QApplication, QLabel, QWidget

CANVAS = (14, 15, 17)
PANEL, BASE, LINE = "#22252a", "#191b1f", "#363a42"
TEXT, MUTED, ACCENT, WARNING = "#e6e8eb", "#9aa1ab", "#3d9be9", "#f0b44c"
GOOD = "#9be3b4"

_STYLE_SHEET = f"""
QToolBar {{ border: none; border-bottom: 1px solid {LINE}; padding: 3px; spacing: 2px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; padding: 4px; }}
QToolButton:hover {{ background: {LINE}; }}
QToolButton:checked {{ background: #28465f; border-color: {ACCENT}; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {LINE}; }}
QTabBar::tab {{ padding: 6px 18px; color: {MUTED}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT}; }}
QListView, QTableView {{ border: none; }}
QStatusBar {{ border-top: 1px solid {LINE}; }}
QStatusBar::item {{ border: none; }}
QPushButton {{ padding: 5px 12px; }}
QPushButton:checked {{ background: #28465f; }}
QCheckBox::indicator:unchecked, QAbstractItemView::indicator:unchecked {{
    border: 1px solid {MUTED}; background: {BASE};
}}
QLabel[role="title"] {{ font-size: 20pt; }}
QLabel[role="heading"] {{ font-weight: bold; padding-top: 4px; }}
QLabel[role="note"] {{ color: {MUTED}; }}

"""


def apply(app: QApplication) -> None:
    """Give the whole program the theme's palette and style sheet."""
    app.setStyle("Fusion")
    palette = QPalette(QColor(PANEL))
    role = QPalette.ColorRole
    colours = {
        role.Base: BASE,
        role.AlternateBase: PANEL,
        role.Button: LINE,
        role.Highlight: "#28567d",
        role.Link: ACCENT,
        role.PlaceholderText: MUTED,
        role.ToolTipBase: BASE,
    }
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for which, colour in (colours | dict.fromkeys(texts, TEXT)).items():
        palette.setColor(which, QColor(colour))
    for which in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, which, QColor("#7d848e"))
    palette.setColor(QPalette.ColorGroup.Disabled, role.Light, QColor(PANEL))  # no embossing
    app.setPalette(palette)
    app.setStyleSheet(_STYLE_SHEET)


def icon(name: str, colour: tuple[int, int, int] | str = TEXT) -> QIcon:
    """A Material Design icon."""
    tint = QColor(colour) if isinstance(colour, str) else QColor(*colour)
    drawn: QIcon = qtawesome.icon(f"mdi6.{name}", color=tint, color_disabled="#555a63")
    return drawn


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    """A label that shows users' text as it is, never as markup.

    `role` is "title", "heading" or "note", which the style sheet sets apart.
    """
    made = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    return made


def plain_tip(text: str) -> str:
    """A tooltip that shows users' text as it is."""
    return text and f"<qt>{html.escape(text)}</qt>"


def paint_notice(surface: QWidget, text: str) -> None:
    """Say, in the middle of an empty view, what would fill it."""
    with QPainter(surface) as painter:
        painter.setPen(QColor(MUTED))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(surface.rect().adjusted(24, 0, -24, 0), flags, text)
