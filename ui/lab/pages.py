"""The controls of each tab."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from ...app.lab import comparing, spacing
from ...app.lab.bench import Bench
from ...models.curves.reinforcement import SPACED_FACTOR
from ...models.lab.catalogue import CURVES
from ...models.lab.knobs import COMPARE, CONSOLIDATION, KNOBS, SPACING, SWITCHES
from ..theme import Theme
from ..widgets import escaped, label, row, tooltip
from .page import INDENT, Page
from .recall_editor import RecallEditor


def _allow(control: QWidget, why_not: str) -> None:
    control.setEnabled(not why_not)
    control.setToolTip(tooltip(why_not))


class ComparePage(Page):
    def __init__(self, bench: Bench, theme: Theme) -> None:
        super().__init__(COMPARE, bench, theme)
        self._controls_of: dict[str, list[QWidget]] = {}
        for name in (*CURVES, "savings"):
            box = self.switch(name, comparing.LOOKS[name])
            box.setProperty("role", "title")
            controls: list[QWidget] = [self.slider(it, box.text()) for it in KNOBS if it.startswith(f"{name}_")]
            controls += [self.switch(it) for it in SWITCHES if it.startswith(f"{name}_")]
            self._controls_of[name] = controls
            user = label(comparing.used_by().get(name, ""), "muted", scale=0.9)
            self.add_group(row(box, None, user, spacing=0), *controls, indent=INDENT)
        self.add_group(label("On the plot", "title"), self.switch("half_lives"), self.switch("programs"))
        axes = row(
            self.slider("days"), self.switch("log_time"), self.slider("top"), self.slider("threshold"), spacing=16
        )
        for name in ("top", "threshold"):
            self.sliders[name].reading.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000"))
        self.body.insertLayout(1, axes)
        bench.changed.connect(self._fold)

    def _fold(self) -> None:
        for name, controls in self._controls_of.items():
            for control in controls:
                control.setHidden(not self._bench.setup[name])


class SpacingPage(Page):
    def __init__(self, bench: Bench, theme: Theme) -> None:
        super().__init__(SPACING, bench, theme)
        self.add_group(
            label("Schedules", "title"),
            self.switch("no_review", spacing.LOOKS["no_review"]),
            self.switch("cramming", spacing.LOOKS["cramming"], "Recalls an hour apart"),
            self.switch("spaced", spacing.LOOKS["spaced"], "Each recall an hour after the optimal interval"),
            self.slider("reviews", about="How many recalls cramming and spaced review each get"),
            self.slider("spacing_days"),
        )
        rule = (
            f"A recall adds the boost. If the gap before it is longer than the optimal interval, it is spaced:"
            f" it adds {SPACED_FACTOR:g} times the boost, and the interval doubles."
        )
        self.add_group(
            label("A recall", "title"),
            label(rule, "muted", wrap=True),
            self.slider("boost"),
            self.slider("first_interval"),
        )
        self.add_group(label("Fading", "title"), self.slider("spacing_half_life"), self.switch("spacing_hybrid"))
        self.editor = RecallEditor(self.charts.views[0], bench, theme)
        self.body.insertLayout(0, self.editor.bar)
        bench.changed.connect(self._enable)

    def _enable(self) -> None:
        why_not = "The hybrid curve has no half-life to set." if self._bench.setup["spacing_hybrid"] else ""
        _allow(self.sliders["spacing_half_life"], why_not)


class ConsolidationPage(Page):
    def __init__(self, bench: Bench, theme: Theme) -> None:
        super().__init__(CONSOLIDATION, bench, theme)
        self.add_group(
            label("Upkeep", "title"),
            self.switch("decay", about="Strength fades along the hybrid curve"),
            self.switch("replay", about="Important memories are rehearsed while they are new"),
            self.switch("pruning", about="Weak links and old, weak memories are removed"),
            self.slider("prune_below"),
            self.slider("prune_age"),
        )
        self.add_group(
            label("The invented agent", "title"),
            self.slider("useful_days", about="Half of all memories go stale within this time"),
            self.slider("foresight", about="How well importance foretells which memories stay useful"),
            self.slider("mistakes", about="How often the agent uses, and so strengthens, a stale result"),
            self.slider("months"),
            self.slider("seed", about="Another seed draws other memories and searches"),
        )
        self.note.setTextFormat(Qt.TextFormat.RichText)
        self.add_group(label("Assumptions", "title"), self.note)
        bench.changed.connect(self._enable)

    def show_note(self, note: str) -> None:
        self.note.setText("".join(f'<p style="margin: 0 0 4px">{escaped(line)}</p>' for line in note.splitlines()))

    def _enable(self) -> None:
        self.status.setText("" if self._bench.is_settled else "Simulating…")
        for name in ("prune_below", "prune_age"):
            _allow(self.sliders[name], "" if self._bench.setup["pruning"] else "Tick Pruning first.")
