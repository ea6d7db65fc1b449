"""The status bar: what is shown, what is under way, and whether the store is being watched."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.wording import counted, one_line
from ebbscope.ui.widgets.builders import button, clipped_label, label, tooltip
from ebbscope.ui.widgets.text_dialog import TextDialog
from ebbscope.ui.widgets.theme import Theme

_STEPS = 1000


class StatusLine(QStatusBar):
    """Shows the counts, warnings and running task of the tab in front."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._tab: TabController | None = None
        self.summary = label(role="muted")
        self.problems = button("", "link")
        self.news = clipped_label()
        self.news.setIndent(12)
        self._doing = label()
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedSize(140, 10)
        self._progress.setAccessibleName("Progress")
        self.cancel = button("Cancel", "link")
        self._light = label()
        self.health = label()
        self.health.setToolTip("Ebbscope watches the store, and shows the agent's changes as they happen.")
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.setMinimumHeight(self.cancel.sizeHint().height() + 8)
        self.addWidget(self.summary)
        self.addWidget(self.problems)
        self.addWidget(self.news, 1)
        for widget in (self._doing, self._progress, self.cancel, self._light, self.health):
            self.addPermanentWidget(widget)
        self.problems.clicked.connect(self._list_problems)
        self.cancel.clicked.connect(lambda: self._tab and self._tab.actions.cancel())

    def show_tab(self, tab: TabController | None) -> None:
        self._tab = tab
        result, work = (tab.view.result, tab.work) if tab else (None, None)
        self.summary.setText(_summary(tab) if tab else "")
        self.problems.setVisible(bool(result and result.snapshot.problems))
        self.problems.setText(counted(len(result.snapshot.problems) if result else 0, "warning"))
        self._doing.setText(f"{work[0]}…" if work else "")
        self._progress.setVisible(bool(work))
        self._progress.setMaximum(0 if work and work[1] is None else _STEPS)
        self._progress.setValue(int(((work and work[1]) or 0) * _STEPS))
        self.cancel.setVisible(bool(tab and tab.actions.doing))
        is_lost, colors = bool(tab and tab.live.error_text), self._theme.colors
        health = "" if tab is None else "Cannot be read" if is_lost else "Live"
        light = f"color: {colors.bad if is_lost else colors.good}"
        self.health.setText(health)
        self._light.setText(health and ("○" if is_lost else "●"))
        if light != self._light.styleSheet():
            self._light.setStyleSheet(light)

    def show_news(self, text: str) -> None:
        self.news.setText(one_line(text))
        self.news.setToolTip(tooltip(self.news.text()))

    def _list_problems(self) -> None:
        if self._tab and (result := self._tab.view.result):
            TextDialog(self, self._theme, "Warnings about this store", ["\n\n".join(result.snapshot.problems)]).open()


def _summary(tab: TabController) -> str:
    result, parts = tab.view.result, [tab.session.format.name]
    if result:
        shown, total, selected = len(result.order), len(result.snapshot), len(tab.view.selection)
        if found := tab.view.first_matches:
            parts.append(f"{len(found.order):,} found so far")
        else:
            parts.append(counted(total, "item") if shown == total else f"{shown:,} of {counted(total, 'item')}")
        if selected and not found:
            parts.append(f"{selected:,} selected")
        if tab.session.why_read_only(result.snapshot):
            parts.append("read-only")
    if tab.actions.repeats and (action := tab.actions.repeating_action):
        parts.append(f"will {action.name} when idle")
    return " · ".join(parts)
