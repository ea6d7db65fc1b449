"""Shows a plan, lets the user untick items and set the action's options, and applies what is left."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from ebbscope.app.window.actions.action_runner import ActionRunner
from ebbscope.app.window.actions.previews import Preview
from ebbscope.app.window.background.notices import Notice
from ebbscope.models.core.arrays import NO_ROWS, Ints
from ebbscope.models.core.plan import Effect, Plan, describe_counts
from ebbscope.models.core.prompt_effects import NO_EFFECTS, described_effects, effects_summary
from ebbscope.models.core.wording import counted, one_line, paragraphs_in_line, with_rest_counted
from ebbscope.ui.widgets.builders import Dialog, button, column, escaped, label, row, text_browser, window_title
from ebbscope.ui.widgets.notice_bar import NoticeBar
from ebbscope.ui.widgets.row_table import RowTable
from ebbscope.ui.widgets.text_dialog import TextDialog
from ebbscope.ui.widgets.theme import Theme

from .flag_list import FlagList
from .option_controls import OptionControls
from .preview_model import TITLES, PreviewModel

_MAX_SKIPPED_SHOWN = 1000
_MAX_EFFECTS_SHOWN = 30
_MAX_EFFECTS_UNCOUNTED = 4
_MAX_REASONS_SHOWN = 3
_SAMPLED_ROWS = 20
_MAX_NOTES_HEIGHT = 150
_TYPING_PAUSE_MILLISECONDS = 150


def _why_nothing_changes(plan: Plan) -> str:
    reasons = Counter(item.reason for item in plan.skipped[:_MAX_SKIPPED_SHOWN])
    lines = [one_line(reason) for reason, _ in reasons.most_common(_MAX_REASONS_SHOWN)]
    more = ["The list of skipped items has the other reasons."] if len(reasons) > len(lines) else []
    return "\n".join(["This would change nothing.", *lines, *more])


class _ChangeTable(RowTable):
    """The table of changes. A click anywhere on a row, or Space, ticks or unticks it."""

    def _toggle(self, place: int) -> None:
        if place >= 0 and isinstance(model := self.model(), PreviewModel):
            self.setCurrentIndex(model.index(place, 0))
            model.toggle(place)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._toggle(self.rowAt(int(event.position().y())))

    def sizeHintForRow(self, row: int) -> int:
        return super().sizeHintForRow(row) + 10

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._toggle(self.currentIndex().row())
        elif event.text():  # Enter and Escape are the dialog's, and type-ahead would compute every row
            event.ignore()
        else:
            super().keyPressEvent(event)


class PreviewDialog(Dialog):
    """The preview of an action. Each tab has one, which is reused for every action."""

    def __init__(self, parent: QWidget, runner: ActionRunner, theme: Theme, store_title: str) -> None:
        super().__init__(parent, "Preview", is_reused=True)
        self._runner = runner
        self._store_title = store_title
        self._theme = theme
        self._preview: Preview | None = None
        self._unticked = NO_ROWS
        self._ticked: Plan | None = None
        self._effect_lines: list[str] = []
        self.model: PreviewModel | None = None
        self.options: OptionControls | None = None
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MILLISECONDS)
        self._typing.timeout.connect(self._plan_again)
        self.title = label(role="title", scale=1.35, wrap=True)
        self._summary = label(role="muted", wrap=True)
        self.conflict = NoticeBar(theme, {})
        self._option_place = column()
        self.flags = FlagList(theme)
        self.table = _ChangeTable("Changes", theme)
        self.table.setAlternatingRowColors(True)
        self.table.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().lineSpacing() + 8)
        self.table.verticalHeader().setMinimumSectionSize(self.fontMetrics().lineSpacing() + 16)
        self.table.setVerticalScrollMode(RowTable.ScrollMode.ScrollPerPixel)
        self.table.horizontalHeader().sectionResized.connect(lambda *_: self.table.scheduleDelayedItemsLayout())
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.notes = text_browser("Consequences", margin=8)
        self.notes.setObjectName("notes")
        self.notes.document().documentLayout().documentSizeChanged.connect(self._fit_notes)
        self.skipped, self.cancel, self.apply = button("", "link"), self.cancel_button(), button("", "primary")
        self.apply.setDefault(True)
        parts = column(self.title, self._summary, spacing=2), self.conflict, self._option_place, self.flags
        buttons = row(self.skipped, None, self.cancel, self.apply)
        self.setLayout(column(*parts, self.table, self.notes, buttons, margins=(18, 14, 18, 14), spacing=10))
        self.skipped.clicked.connect(self._list_skipped)
        self.apply.clicked.connect(self._apply)
        self.flags.unticked.connect(lambda keys: self.model and self.model.untick(keys))
        self.flags.pinned.connect(self._pin_instead)
        runner.changed.connect(self._show_button)
        runner.effects_found.connect(self._show_effects)

    def show_preview(self, preview: Preview) -> None:
        """Shows the preview. A new plan for the same request keeps what the user has unticked."""
        is_new = not self.isVisible() and not preview.conflict
        self._preview, plan, action = preview, preview.plan, preview.proposal.action
        if is_new:
            self._unticked, self._effect_lines = NO_ROWS, []
            self._make_controls(preview)
        self.setWindowTitle(window_title(f"Preview: {action.name} in {self._store_title}"))
        self.title.setText(one_line(preview.proposal.title, 80))
        # A joined plan has its counts for a title, so what a fix or a review was asked for goes below that.
        asked = f"{self.title.text().rstrip('.')}. " if plan.is_joined and plan.action == action.name else ""
        self._summary.setText(f"{asked}{action.summary} Nothing is written until you apply it, and you can undo it.")
        caution = f"{preview.conflict} The preview has been updated." if preview.conflict else preview.caution
        self.conflict.show_notice(Notice(caution, "warn") if caution else None)
        self.skipped.setText(f"{counted(len(plan.skipped), 'item')} skipped…")
        self.skipped.setVisible(bool(plan.skipped))
        self.table.message = preview.refusal or _why_nothing_changes(plan)
        self._show_plan(plan)
        if not self.isVisible():
            rows_height = self.table.verticalHeader().defaultSectionSize() * (self.table.model().rowCount() + 1)
            rows_height += 0 if len(plan) else 4 * self.fontMetrics().lineSpacing()  # for the reasons
            height = rows_height + (420 if action.is_form else 330 + 30 * len(plan.flags))
            self.resize_within_parent(1040, min(height, 720))
            self.open()
            fields = list(self.options.named.values()) if self.options and action.is_form else []
            (fields[-1 if preview.options else 0] if fields else self.table).setFocus()

    def _show_plan(self, plan: Plan) -> None:
        earlier, self.model = self.model, PreviewModel(plan, ~np.isin(plan.keys, self._unticked), self._theme, self)
        self.table.clearSpans()
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.setModel(self.model)
        if earlier:
            earlier.deleteLater()
        for place in self.model.heading_rows:
            self.table.setSpan(place, 0, 1, len(TITLES))
        header = self.table.horizontalHeader()
        for section in (0, 3):
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)
        for section in (1, 2):
            header.resizeSection(section, self._width_of(section, self.model))
        mode = QHeaderView.ResizeMode.ResizeToContents if self.model.fits_rows else QHeaderView.ResizeMode.Fixed
        self.table.verticalHeader().setSectionResizeMode(mode)
        self.model.ticks_changed.connect(self._show_ticks)
        self._show_ticks()

    def _width_of(self, section: int, model: PreviewModel) -> int:
        """Measures the Before or After column on a sample of rows, to leave the room to the item and the reason."""
        metrics, count = self.fontMetrics(), model.rowCount()
        narrowest, widest = (
            metrics.horizontalAdvance(text) for text in ("importance 0.50", "pruned, importance 0.50,")
        )
        cells = (model.index(place, section).data() or "" for place in range(0, count, count // _SAMPLED_ROWS + 1))
        lines = (line for cell in cells for line in cell.splitlines())
        return min(max([narrowest, *map(metrics.horizontalAdvance, lines)]), widest) + 16

    def _make_controls(self, preview: Preview) -> None:
        if self.options:
            self.options.hide()
            self.options.deleteLater()
        self.options = OptionControls(preview)
        self._option_place.addWidget(self.options)
        self.options.setVisible(bool(self.options.named))
        self.options.changed.connect(self._show_button)
        self.options.changed.connect(self._typing.start)

    def _plan_again(self) -> None:
        if self._preview and self.options and self.isVisible():
            self._runner.preview(self._preview.proposal, dict(self.options.values))

    def _pin_instead(self, keys: Ints) -> None:
        if self._preview:
            self._runner.pin_instead(self._preview, keys)

    def _show_ticks(self) -> None:
        assert self.model is not None
        plan = self.model.plan
        elsewhere = self._unticked[~np.isin(self._unticked, plan.keys)] if len(self._unticked) else NO_ROWS
        self._unticked = np.concatenate([elsewhere, plan.keys[~self.model.ticked]])
        self._ticked = ticked = plan.only(self.model.ticked)
        self.flags.show_flags(plan, self.model.ticked)
        if ticked.find_effects and len(ticked):
            self._effect_lines = self._effect_lines or ["Working out what enters and leaves the prompt…"]
            self._runner.find_effects(ticked)
        else:
            self._effect_lines = []
        self._show_notes(ticked)
        self.table.viewport().update()
        self._show_button()

    def _show_effects(self, plan: Plan, effects: Sequence[Effect]) -> None:
        if plan is self._ticked:
            described = described_effects(effects)
            shown = described[:_MAX_EFFECTS_SHOWN]
            lines = [f"<b>{escaped(heading)}:</b> {escaped(one_line(text, 160))}" for heading, text in shown]
            summary = [escaped(effects_summary(effects))] if len(described) > _MAX_EFFECTS_UNCOUNTED else []
            self._effect_lines = [*filter(None, summary), *with_rest_counted(lines, len(described))] or [NO_EFFECTS]
            self._show_notes(plan)

    def _show_notes(self, plan: Plan) -> None:
        report, colors = plan.report(), self._theme.colors
        lines = [*map(escaped, report.lines if report else ()), *self._effect_lines]
        lines += [
            f'<span style="color:{colors.warn}">{escaped(warning)}</span>'
            for warning in plan.warnings
            if not (report and warning in report.lines)
        ]
        self.notes.setHtml("<br>".join(lines))
        self.notes.setVisible(bool(lines))

    def _fit_notes(self) -> None:
        self.notes.setFixedHeight(min(int(self.notes.document().size().height()) + 4, _MAX_NOTES_HEIGHT))

    def _show_button(self) -> None:
        if self.model and self._preview and self.options:
            plan, ticked = self.model.plan, self.model.ticked
            count = int(np.count_nonzero(ticked))
            runs = plan.runs() if count else []
            deleted = sum(int(np.count_nonzero(ticked[start:end])) for group, start, end in runs if group.deletes)
            title = describe_counts(plan.only(ticked).counts()) if count else "Nothing to change"
            if plan.is_joined:
                self.title.setText(title)
            # What is deleted comes last in the list, where it may be out of sight.
            self.apply.setText(f"{title} ({deleted:,} by deleting)" if 0 < deleted < count else title)
            self.apply.setEnabled(count > 0 and not self._runner.doing and self.options.values == self._preview.options)

    def _list_skipped(self) -> None:
        skipped = self.model.plan.skipped if self.model else ()
        lines = [
            f"{paragraphs_in_line(item.text or item.id, 100)}\n    {item.reason}"
            for item in skipped[:_MAX_SKIPPED_SHOWN]
        ]
        note = f"Only the first {_MAX_SKIPPED_SHOWN:,} are listed." if len(skipped) > _MAX_SKIPPED_SHOWN else ""
        TextDialog(self, self._theme, "Items that this action skips", lines, note).open()

    def _apply(self) -> None:
        if self._preview and self.model:
            self.accept()
            self._runner.apply(self._preview, self.model.plan.only(self.model.ticked))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():  # the Enter that asked for the preview must not go on to apply it
            super().keyPressEvent(event)

    def done(self, result: int) -> None:
        self._runner.stop_finding_effects()  # or Apply would wait for it
        super().done(result)

    def reject(self) -> None:
        super().reject()
        self._runner.abandon()
