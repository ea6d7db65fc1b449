"""Shows one pair at a time, side by side, and takes the user's choice with a single key."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextDocumentFragment
from PySide6.QtWidgets import QAbstractSlider, QPushButton, QWidget

from ebbscope.app.services.pair_choices import BOTH, LEFT, MERGE, RIGHT, PairChoice
from ebbscope.app.services.pairs import Pair
from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.findings.similar.sides import marked_differences
from ebbscope.ui.widgets.builders import Dialog, button, clipped_label, column, label, row, set_enabled, text_browser
from ebbscope.ui.widgets.theme import Theme

from .pair_merge import MergeDialog
from .pair_side import shown_text, side_html

_Key = Qt.Key
_Scroll = QAbstractSlider.SliderAction
_CHOICES = {
    LEFT: ("← Keep left", "Prune the right item (←)"),
    BOTH: ("Keep both (B)", "Keep both, and do not ask about this pair again (B or ↓)"),
    MERGE: ("Merge… (M)", "Write one item from the two (M)"),
    RIGHT: ("Keep right →", "Prune the left item (→)"),
}
_CHOSEN = {LEFT: "keep the left one", RIGHT: "keep the right one", BOTH: "keep both", MERGE: "merge them"}
_HINT = "Words that differ are marked. Nothing is changed until you apply your choices, and closing keeps them."


class PairReviewDialog(Dialog):
    """The review of one tab's pairs. The keys work wherever the focus is."""

    def __init__(self, parent: QWidget, tab: TabController, theme: Theme) -> None:
        super().__init__(parent, "Review pairs", is_reused=True)
        self._tab, self._theme = tab, theme
        self._review = review = tab.findings.pair_review
        self._merge_wanted: Pair | None = None
        """The pair for which M was pressed before its details had been read."""
        self.title, self.progress = label(role="title", scale=1.25), label(role="muted")
        self.why, self.note = label(role="muted", wrap=True), clipped_label(role="muted")
        self.why.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.why.setMinimumHeight(2 * self.fontMetrics().lineSpacing())  # so that the texts stay in one place
        self.sides = text_browser("Left item", margin=12), text_browser("Right item", margin=12)
        for side in self.sides:
            side.setObjectName("notes")
            side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices = {keep: button(title) for keep, (title, _) in _CHOICES.items()}
        self.back, self.skip = button("Back (Backspace)"), button("Skip (Space)")
        close, self.apply = self.cancel_button("Close"), button("", "primary")
        left, both, merge, right = self.choices.values()
        self.setLayout(
            column(
                row(self.title, None, self.progress),
                self.why,
                row(*self.sides, spacing=10),
                row(left, None, both, merge, None, right),
                self.note,
                row(self.back, self.skip, None, close, self.apply),
                margins=(18, 14, 18, 14),
                spacing=8,
            )
        )
        for control in self.findChildren(QPushButton):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # a focused button would take the arrows and Space
        for keep, control in self.choices.items():
            control.clicked.connect(partial(self._choose, keep))
        self.skip.clicked.connect(lambda: review.choose(None))
        self.back.clicked.connect(lambda: review.back())
        self.apply.clicked.connect(self._apply)
        for part in (review, tab.actions):
            part.changed.connect(self._show)
        theme.changed.connect(self._redraw)

    def begin(self) -> None:
        self.resize_within_parent(1100, 600)
        self.open()
        self._show()

    def _redraw(self) -> None:
        with self._tab.masking.active():
            self._show()

    def _show(self) -> None:
        if not self.isVisible():
            return
        review, pair = self._review, self._review.pair
        self.progress.setText(review.progress)
        if pair:
            self._show_pair(pair)
        else:
            self._show_end()
        for keep, control in self.choices.items():
            set_enabled(control, review.why_not(keep), _CHOICES[keep][1])
        set_enabled(self.skip, "" if pair else "No pair is left.", "Leave this pair undecided")
        set_enabled(self.back, "" if review.can_go_back else "This is the first pair.", "See or change a choice")
        self.apply.setText(f"Preview {counted(len(review.choices), 'choice')}… (Enter)")
        set_enabled(self.apply, self._tab.actions.why_not_propose() if review.choices else "Make a choice first.")
        if pair and self._merge_wanted is pair and review.details:
            self._choose(MERGE)

    def _show_pair(self, pair: Pair) -> None:
        review, finding = self._review, pair.entry.finding
        measured = f", similarity {finding.similarity:.2f}" if finding.similarity else ""
        self.title.setText(f"{pair.heading}: pair {review.place + 1:,} of {len(review.pairs):,}{measured}")
        self.why.setText(one_line(finding.short_why))
        stretches = marked_differences(shown_text(pair.left), shown_text(pair.right))
        strength_name = self._tab.session.format.strength_name
        for place, (side, other) in enumerate([(pair.left, pair.right), (pair.right, pair.left)]):
            detail = review.details[place] if review.details else None
            self.sides[place].setHtml(
                side_html(side, other, stretches[place], detail, strength_name, self._theme.colors)
            )
        earlier = f"You chose to {_CHOSEN[choice.keep]}." if (choice := review.choices.get(pair.id)) else ""
        self.note.setText(one_line(review.error_text or earlier or review.why_not(BOTH) or _HINT))

    def _show_end(self) -> None:
        review = self._review
        skipped = f"You skipped {counted(count, 'pair')}. " if (count := review.waiting_count) else ""
        self.title.setText("No pair is left")
        self.why.setText(f"{skipped}Press Enter to preview your choices." if review.choices else skipped)
        self.note.setText(one_line(review.error_text))
        for side in self.sides:
            side.clear()

    def _choose(self, keep: str) -> None:
        review, self._merge_wanted = self._review, None
        if keep != MERGE:
            review.choose(PairChoice(keep))
        elif review.details is None:
            self._merge_wanted = review.pair
        elif not review.why_not(MERGE):
            MergeDialog(self, review.merge_draft(), lambda values: review.choose(PairChoice(MERGE, values))).open()

    def _apply(self) -> None:
        self.accept()
        self._review.apply()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        choices = self.choices
        controls: dict[int, QPushButton] = {
            _Key.Key_Left: choices[LEFT],
            _Key.Key_Right: choices[RIGHT],
            _Key.Key_Down: choices[BOTH],
            _Key.Key_B: choices[BOTH],
            _Key.Key_M: choices[MERGE],
            _Key.Key_Space: self.skip,
            _Key.Key_Backspace: self.back,
            _Key.Key_Up: self.back,
            _Key.Key_Return: self.apply,
            _Key.Key_Enter: self.apply,
        }
        scrolls: dict[int, _Scroll] = {
            _Key.Key_PageUp: _Scroll.SliderPageStepSub,
            _Key.Key_PageDown: _Scroll.SliderPageStepAdd,
        }
        control = None if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier else controls.get(event.key())
        if event.key() in scrolls:
            for side in self.sides:
                side.verticalScrollBar().triggerAction(scrolls[event.key()])
        elif control is None:
            super().keyPressEvent(event)
        elif not control.isEnabled():
            self.note.setText(QTextDocumentFragment.fromHtml(control.toolTip()).toPlainText())
        elif not event.isAutoRepeat() or control is self.back:  # a held key must not decide unseen pairs
            control.click()
