"""Shows the manual that is installed with Ebbscope. It needs no network."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QKeySequence
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

from ebbscope.resources import MANUAL_FOLDER
from ebbscope.ui.widgets.builders import Dialog, button, column, row
from ebbscope.ui.widgets.theme import Theme

FIRST_PAGES = ("window.md", "tutorial.md", "glossary.md")
_LIST_WIDTH = 210
_STYLE = """
a {{ color: {0.accent}; }}
pre, th {{ background-color: {0.stripe}; }}
pre {{ white-space: pre-wrap; }}
table {{ border-collapse: collapse; margin-top: 6px; margin-bottom: 6px; }}
td, th {{ border: 1px solid {0.border}; padding: 4px; text-align: left; }}
"""


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def page_html(markdown: str) -> str:
    """Qt's own Markdown gives headings no anchors."""
    parser = MarkdownIt("commonmark").enable("table")
    tokens = parser.parse(markdown)
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            token.attrs["id"] = _anchor(tokens[place + 1].content)
        for child in token.children or ():
            if child.type == "link_open" and str(child.attrs["href"]).startswith("../"):
                del child.attrs["href"]  # the rest of the source is not installed
    return str(parser.renderer.render(tokens, parser.options, {}))


def _title(path: Path, markdown: str) -> str:
    heading = re.search(r"^# (.+)", markdown, re.MULTILINE)
    return heading[1].replace("`", "") if heading else path.stem


class _Page(QTextBrowser):
    """Loads the manual's pictures, and scales them smoothly to the width of the page."""

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        image, ratio = QImage(str(MANUAL_FOLDER / QUrl(name).path())), self.devicePixelRatio()
        if not image.isNull():
            width = min(image.width(), self.window().width() - _LIST_WIDTH - 90)
            image = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(ratio)
        return image


class ManualDialog(Dialog):
    """The list of pages, which a search narrows, beside one page. It can stay open while the user works."""

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent, "Ebbscope manual")
        self._theme = theme
        self._texts = {path.name: path.read_text(encoding="utf-8") for path in MANUAL_FOLDER.glob("*.md")}
        titles = {name: _title(Path(name), text) for name, text in self._texts.items()}
        self._names = list(dict.fromkeys([*FIRST_PAGES, *sorted(titles, key=lambda name: titles[name].casefold())]))
        self._visited: list[tuple[str, int]] = []
        self.page_name = ""
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.pages = QListWidget()
        self.pages.setSpacing(2)
        self.pages.addItems([titles[name] for name in self._names])
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.text = _Page(openLinks=False)
        self.text.document().setDocumentMargin(14)
        self.back, close = button("Back"), self.cancel_button("Close")
        self.back.setShortcut(QKeySequence.StandardKey.Back)
        for widget, name in ((self.search, "Search the manual"), (self.pages, "Pages"), (self.text, "Page")):
            widget.setAccessibleName(name)
        self.search.setFixedWidth(_LIST_WIDTH)
        self.pages.setFixedWidth(_LIST_WIDTH)
        panes = row(column(self.search, self.pages, spacing=6), self.text)
        self.setLayout(column(panes, row(self.back, None, close), margins=(12, 12, 12, 12), spacing=8))
        self.resize_within_parent(1040, 800)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._find_next)
        self.pages.currentRowChanged.connect(self._choose)
        self.text.anchorClicked.connect(self._follow)
        self.back.clicked.connect(lambda: self._show(*self._visited.pop()))
        theme.changed.connect(self._redraw)
        self._show(FIRST_PAGES[0])

    def _show(self, name: str, scrolled: int = 0) -> None:
        self.page_name = name
        self.text.document().setDefaultStyleSheet(_STYLE.format(self._theme.colors))
        self.text.setHtml(page_html(self._texts[name]))
        self.text.verticalScrollBar().setValue(scrolled)
        self.pages.setCurrentRow(self._names.index(name))
        self.back.setEnabled(bool(self._visited))

    def _redraw(self) -> None:
        self._show(self.page_name, self.text.verticalScrollBar().value())

    def _go_to(self, name: str) -> None:
        self._visited.append((self.page_name, self.text.verticalScrollBar().value()))
        self._show(name)

    def _choose(self, place: int) -> None:
        if place >= 0 and self._names[place] != self.page_name:
            self._go_to(self._names[place])
            self._find_next()

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif (name := link.path() or self.page_name) in self._texts:
            self._go_to(name)
            self.text.scrollToAnchor(link.fragment())

    def _narrow(self, typed: str) -> None:
        words = typed.casefold().split()
        found = [name for name in self._names if all(word in self._texts[name].casefold() for word in words)]
        for place, name in enumerate(self._names):
            self.pages.setRowHidden(place, name not in found)
        if found and self.page_name not in found:
            self._show(found[0])
        self.text.moveCursor(self.text.textCursor().MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if (words := self.search.text().split()) and not self.text.find(words[0]):
            self.text.moveCursor(self.text.textCursor().MoveOperation.Start)
            self.text.find(words[0])
