"""The bar that is shown above the table during a review."""

from collections.abc import Mapping

from PySide6.QtCore import QDate
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from ebbscope.app.window.tab_controller import TabController
from ebbscope.ui.widgets.builders import (
    CommandButton,
    as_date,
    button,
    clipped_label,
    column,
    date_edit,
    label,
    row,
    tooltip,
)

REVIEW_KEYS = {"keep": "K", "prune": "X", "promote": "P", "demote": "D", "pin": "I", "skip": "S", "back": "B"}


class ReviewBar(QFrame):
    """Has a button for each choice, and shows how many items are left."""

    def __init__(self, tab: TabController, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._review = review = tab.review
        self.buttons = {
            name: CommandButton(commands[f"review-{name}"], f"{name.capitalize()} ({key})", "key")
            for name, key in REVIEW_KEYS.items()
        }
        self.progress = clipped_label()
        self.until = date_edit("A kept item stays out of review until", QDate(review.until))
        self.until.setMinimumDate(QDate.currentDate().addDays(1))
        self.until.setToolTip("A kept item stays out of review until this date.")
        self.apply = CommandButton(commands["review-apply"], "Apply…", "primary")
        self.discard = CommandButton(commands["review-discard"], "Discard", "link")
        self.leave = button("Leave", "link")
        self.leave.setToolTip("Leave the review. Your choices are saved until you apply or discard them. (Esc)")
        endings = self.discard, self.leave, self.apply
        head = row(label("Review", "title"), self.progress, *endings, stretch={self.progress: 1})
        keys = row(*self.buttons.values(), None, label("Keep until", "muted"), self.until, spacing=4)
        self.setLayout(column(head, keys, margins=(12, 6, 8, 6), spacing=5))
        self.until.dateChanged.connect(self._set_until)
        self.leave.clicked.connect(lambda: review.turn(False))
        review.changed.connect(self.follow)
        tab.view.result_changed.connect(lambda _: self.follow())
        self.hide()

    def _set_until(self, day: QDate) -> None:
        self._review.until = as_date(day)

    def follow(self) -> None:
        self.setVisible(self._review.is_on)
        if self._review.is_on:
            self.progress.setText(self._review.progress)
            self.progress.setToolTip(tooltip(self.progress.text()))
