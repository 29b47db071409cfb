"""Makes menu entries."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton

from drusenstudio.gui import theme


def add_action(
    menu: QMenu,
    text: str,
    keys: str,
    run: Callable[[], object],
    icon: str | QIcon | None = None,
    checked: bool | None = None,
) -> QAction:
    """Add a menu entry that calls `run`.

    `keys` lists shortcuts, with "; " between them. Giving `checked` makes it a toggle.
    """
    action = menu.addAction(text)
    action.setShortcuts(QKeySequence.listFromString(keys))
    name_action(action, text)
    if icon is not None:
        action.setIcon(theme.icon(icon) if isinstance(icon, str) else icon)
    if checked is not None:
        action.setCheckable(True)
        action.setChecked(checked)
    action.triggered.connect(lambda: run())
    return action


def name_action(action: QAction, text: str) -> None:
    """Set an action's text, which is shown as it is, and a tip that adds its key."""
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setText(text.replace("&", "&&"))
    tip = f"{text.rstrip('…')} ({keys})"
    action.setToolTip(theme.plain_tip(tip) if "<" in tip else tip)


def action_button(action: QAction, text: str = "") -> QPushButton:
    """A button that follows a menu entry, under a shorter `text` if one is given."""
    button = QPushButton()
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setCheckable(action.isCheckable())

    def follow() -> None:
        button.setText(text or action.text())
        button.setIcon(action.icon())
        button.setChecked(action.isChecked())
        button.setToolTip(action.toolTip())
        button.setEnabled(action.isEnabled())

    follow()
    action.changed.connect(follow)
    button.clicked.connect(action.trigger)
    return button
