"""No widget tells a secret, to the eye or to a screen reader."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QApplication

from ebbscope.models.secrets import MASK
from support.keys import token

ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole)
PROPERTIES = ("text", "plainText", "html", "toolTip", "accessibleName", "accessibleDescription", "windowTitle")


def all_words():
    for widget in QApplication.allWidgets():
        yield from (str(widget.property(name)) for name in PROPERTIES)
        if isinstance(widget, QAbstractItemView) and widget.isVisible() and (model := widget.model()):
            cells = (model.index(row, column) for row in range(20) for column in range(12))
            yield from (str(cell.data(role)) for cell in cells if cell.isValid() for role in ROLES)


def test_a_session_on_a_rule_with_a_key_never_shows_it(user, project):
    project.confirmed(f"push with {token()}", weight=3)
    user.open(project.path).select(f"push with ghp_{MASK}")
    seen = list(all_words())
    user.use("prune")
    seen += all_words()
    user.apply()
    user.use("undo")
    for panel in ("Agent's view", "Findings", "Activity"):
        user.panel(panel)
        seen += all_words()
    assert any(MASK in words for words in seen)
    assert [words for words in set(seen) if token()[4:14].lower() in words.lower()] == []
