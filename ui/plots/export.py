"""Saves a plot as PNG or SVG, with a title, a legend and a caption."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize
from PySide6.QtGui import QFont, QImage, QPaintDevice, QPainter, QPalette
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsItem, QWidget

from ebbscope.app.window.background.notices import Notice
from ebbscope.models.backends.atomic_write import write_atomically
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import one_line

from .flat_canvas import FlatCanvas
from .forecast_chart import ForecastChart
from .legend import WRAPPED, HasPlot, PlotText, height_of, paint_entries, placed
from .library import pg
from .strength_chart import StrengthChart

KINDS = {"png": "PNG image", "svg": "SVG drawing"}
_PNG_SCALE = 2
_MARGIN = 12
MIN_PLOT_SIZE = QSize(720, 360)


def plots_in_sight(page: QWidget) -> list[Any]:
    """Returns the visible plots from left to right. Their accessible names are their titles."""
    widgets = [*page.findChildren(pg.PlotWidget), *page.findChildren(StrengthChart), *page.findChildren(ForecastChart)]
    plots = [plot for plot in widgets if plot.isVisible() and plot.window() is page.window()]
    return sorted(plots, key=lambda plot: plot.mapTo(page, plot.rect().topLeft()).x())


def export_of(plot: Any, path: Path) -> Callable[[Progress], Notice]:
    """Draws the plot now, and returns the job that writes the file. The suffix decides between PNG and SVG."""
    with _enlarged(plot):
        picture = _Picture(plot, _text_of(plot))
        draw = {".png": picture.png, ".svg": picture.svg}.get(path.suffix.lower())
        content = draw() if draw else None

    def write(_: Progress) -> Notice:
        if content is None:
            raise EbbscopeError(f"{path.name} was not written. End the name in .png or .svg.")
        try:
            write_atomically(path, content)
        except OSError as error:
            raise cannot(f"write {path}", error) from error
        return Notice(f"Saved {path}", "done")

    return write


def _text_of(widget: Any) -> PlotText:
    """Asks the nearest widget around a plot that can describe it."""
    parent = widget.parentWidget()
    return parent.plot_text() if isinstance(parent, HasPlot) else _text_of(parent)


@contextmanager
def _enlarged(plot: Any) -> Iterator[None]:
    """A plot in a small window is drawn larger for its picture."""
    size = plot.size()
    plot.resize(size.expandedTo(MIN_PLOT_SIZE))
    try:
        plot.grab()  # an axis learns how wide its numbers are only when it is painted
        if isinstance(plot, pg.PlotWidget):
            plot.getPlotItem().layout.activate()
        yield
    finally:
        plot.resize(size)


@contextmanager
def _without_caches(plot: Any) -> Iterator[None]:
    """Turns off the screen's pixel caches, which would be blurred in a PNG and become bitmaps in an SVG."""
    caches = {item: item.cacheMode() for item in plot.scene().items()}
    exportable = [item for item in caches if hasattr(item, "setExportMode")]
    for item in caches:
        item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
    for item in exportable:
        item.setExportMode(True, {"antialias": True})
    try:
        yield
    finally:
        for item in exportable:
            item.setExportMode(False)
        for item, mode in caches.items():
            item.setCacheMode(mode)


class _Picture:
    def __init__(self, plot: Any, text: PlotText) -> None:
        self._plot, self._title, self._caption = plot, one_line(text.title), text.caption
        metrics, width = plot.fontMetrics(), plot.width() - 2 * _MARGIN
        self._legend = list(placed(text.legend, metrics, width))
        self._legend_top = _MARGIN + metrics.height() + 4
        self._top = self._legend_top + height_of(self._legend) + 4
        height = metrics.boundingRect(0, 0, width, 0, WRAPPED, text.caption).height()
        self._caption_area = QRect(_MARGIN, self._top + plot.height() + 4, width, height)
        self._size = QSize(plot.width(), self._caption_area.bottom() + _MARGIN)

    def _paint_on(self, file: QPaintDevice) -> None:
        with QPainter(file) as page:
            page.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
            canvas = FlatCanvas(page, self._size, self._plot)
            with QPainter(canvas) as painter:
                self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
        plot, bold = self._plot, QFont(self._plot.font())
        text_color = plot.palette().color(QPalette.ColorRole.Text)
        painter.fillRect(QRect(QPoint(), self._size), plot.palette().base())
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(text_color)
        painter.drawText(_MARGIN, _MARGIN + plot.fontMetrics().ascent(), self._title)
        painter.setFont(plot.font())
        painter.drawText(self._caption_area, WRAPPED, self._caption)
        painter.translate(_MARGIN, self._legend_top)
        paint_entries(painter, self._legend, text_color)
        painter.resetTransform()
        if not isinstance(plot, pg.PlotWidget):
            painter.translate(0, self._top)
            plot.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
            return
        view = QRectF(plot.viewport().rect())
        in_scene = plot.viewportTransform().inverted()[0].mapRect(view)
        with _without_caches(plot):
            plot.scene().prepareForPaint()
            plot.scene().render(painter, view.translated(0, self._top), in_scene)

    def png(self) -> bytes:
        image, file = QImage(self._size * _PNG_SCALE, QImage.Format.Format_RGB32), QBuffer()
        image.setDevicePixelRatio(_PNG_SCALE)
        self._paint_on(image)
        image.save(file, "PNG")  # type: ignore[call-overload]
        return bytes(file.data().data())

    def svg(self) -> bytes:
        drawing, file = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer()  # the older version cannot clip
        drawing.setOutputDevice(file)
        drawing.setResolution(self._plot.logicalDpiX())
        drawing.setSize(self._size)
        drawing.setViewBox(QRect(0, 0, self._size.width(), self._size.height()))
        drawing.setTitle(self._title)
        drawing.setDescription(self._caption)
        self._paint_on(drawing)
        return re.sub(rb'(font-family="[^"]*)"', rb'\1, sans-serif"', bytes(file.data().data()))
