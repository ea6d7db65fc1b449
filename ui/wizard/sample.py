"""The right side of the wizard, which shows the effect of the chosen columns."""

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ebbscope.app.window.wizard.sample import MAX_ROWS, Sample
from ebbscope.models.core.instants import SECOND
from ebbscope.models.profiles.guess.mapping import ROLES
from ebbscope.ui.plots.library import pg
from ebbscope.ui.plots.parts import DateAxis, Guide, add, make_plot, pen, style_plot
from ebbscope.ui.widgets.builders import column, label, style_table, tooltip
from ebbscope.ui.widgets.theme import Theme, translucent

_MAX_COLUMN_WIDTH, _MAX_ID_WIDTH, _MIN_TEXT_WIDTH = 92, 64, 120


class SamplePane(QWidget):
    """Shows the first rows as the profile reads them, and their estimated curves."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._colors = theme.colors
        self._sample: Sample | None = None
        self.title = label("Reading the file…", "title")
        self.rows = QTableWidget()
        style_table(self.rows, row_padding=8)
        self.rows.setObjectName("changes")
        self.rows.setAccessibleName("Sample rows")
        self.rows.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.rows.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.rows.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.rows.horizontalHeader().setStyleSheet("QHeaderView::section:first { padding-left: 4px; }")
        self.plot = make_plot("Estimated curves of the sample", axisItems={"bottom": DateAxis()})
        self.plot.setMouseEnabled(False, False)
        self.plot.setFixedHeight(190)
        style_plot(self.plot, self._colors)
        faint = pen(translucent(self._colors.muted, 0.45))
        self.curves = add(self.plot, pg.PlotCurveItem(pen=faint, connect="finite"), 10)
        self.current = add(self.plot, pg.PlotCurveItem(pen=pen(self._colors.accent, 2), connect="finite"), 20)
        self._now = Guide(self.plot, 90, "now", (0, 0))
        self._now.style(self._colors.muted, self._colors)
        self._plot_title = label("Their estimated strength, since each was last used", "title")
        self.setLayout(column(self.title, self.rows, self._plot_title, self.plot, spacing=6))
        self.rows.itemSelectionChanged.connect(self._draw_current)
        self._draw_curves()

    def show_sample(self, sample: Sample | None) -> None:
        if sample is self._sample:
            return
        self._sample, current = sample, max(self.rows.currentRow(), 0)
        columns = sample.columns if sample else {}
        count = len(columns.get(ROLES["id"], ()))
        title = f"The first {count} rows" if count == MAX_ROWS else "The rows"
        self.title.setText(title if count else "There are no rows to show")
        self.rows.setColumnCount(len(columns))
        self.rows.setRowCount(count)
        self.rows.setHorizontalHeaderLabels(list(columns))
        for place, cells in enumerate(columns.values()):
            for row, text in enumerate(cells):
                self.rows.setItem(row, place, item := QTableWidgetItem(text))
                item.setToolTip(tooltip(text))
        self._fit_columns()
        self.rows.selectRow(min(current, count - 1))
        self._draw_curves()

    def _fit_columns(self) -> None:
        """Fits each column to its content. The text column, which is the second, takes the remaining width."""
        header = self.rows.horizontalHeader()
        header.resizeSections(QHeaderView.ResizeMode.ResizeToContents)
        for place in range(header.count()):
            header.resizeSection(
                place, min(header.sectionSize(place) + 4, _MAX_COLUMN_WIDTH if place else _MAX_ID_WIDTH)
            )
        if header.count():
            others = header.length() - header.sectionSize(1) + self.rows.verticalScrollBar().sizeHint().width()
            header.resizeSection(1, max(self.rows.width() - others - 4, _MIN_TEXT_WIDTH))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()

    def _draw_curves(self) -> None:
        sample = self._sample
        for widget in (self._plot_title, self.plot):
            widget.setVisible(bool(sample and sample.curves is not None and len(sample.curves)))
        if sample and sample.curves is not None:
            seconds = sample.times / SECOND
            with_gaps = np.pad(sample.curves, ((0, 0), (0, 1)), constant_values=np.nan)
            self.curves.setData(np.tile(np.append(seconds, seconds[-1]), len(with_gaps)), with_gaps.ravel())
            self._now.line.setValue(sample.now / SECOND)
            top = with_gaps[np.isfinite(with_gaps)].max(initial=1)
            self.plot.setRange(xRange=(seconds[0], seconds[-1]), yRange=(0, top * 1.05), padding=0)
            self._draw_current()

    def _draw_current(self) -> None:
        sample, row = self._sample, self.rows.currentRow()
        if sample and sample.curves is not None and 0 <= row < len(sample.curves):
            self.current.setData(sample.times / SECOND, sample.curves[row])
