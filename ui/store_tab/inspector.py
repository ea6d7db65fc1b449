"""Explains the current item, or the store when nothing is selected."""

from collections import defaultdict

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QTextBrowser

from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.detail import Source
from ebbscope.ui.widgets.builders import set_html_in_place
from ebbscope.ui.widgets.theme import Theme

from .inspector_html import FIRST_SHOWN, InspectorHtml, Link


class Inspector(QTextBrowser):
    """The pane on the right. It shows the page that `InspectorHtml` builds, and follows its links."""

    def __init__(self, tab: TabController, theme: Theme) -> None:
        super().__init__(openLinks=False)
        self._tab = tab
        self._theme = theme
        self._key: int | None = None
        self._html = ""
        self._links: list[Link] = []
        self._limits: defaultdict[str, int] = defaultdict(lambda: FIRST_SHOWN)
        self._clicked_here = False
        self._is_unfolded = False
        self.setAccessibleName("Inspector")
        self.setMinimumWidth(240)
        self.setAcceptDrops(False)
        self.document().setDocumentMargin(14)
        self.anchorClicked.connect(self._open_link)
        theme.changed.connect(self._restyle)
        tab.inspector.changed.connect(self._show)
        tab.view.event_marked.connect(self._show_mark)

    def _restyle(self) -> None:
        with self._tab.masking.active():
            self._show()

    def _show(self) -> None:
        tab, item, page = self._tab, self._tab.inspector.item, InspectorHtml(self._theme.colors)
        key = item.key if item else None
        if key != self._key:
            self._limits.clear()
        if item:
            count, marked = len(tab.view.selection), tab.view.marked_event
            page.describe_item(item.detail, item.at, count, marked, self._limits.__getitem__, self._is_unfolded)
        else:
            page.describe_store(tab.session.title, tab.session.format, tab.view.result, tab.inspector.error_text)
        self._links = page.links
        if key != self._key:
            self.setHtml(page.html)
        elif page.html != self._html:
            set_html_in_place(self, page.html)
        self._html, self._key = page.html, key

    def _show_mark(self) -> None:
        self._show()
        if not self._clicked_here and self._tab.view.marked_event is not None:
            self.scrollToAnchor("marked")

    def _fold_or_unfold(self) -> None:
        """The choice holds for every item of the tab."""
        self._is_unfolded = not self._is_unfolded
        self._show()
        if self._is_unfolded:
            self.scrollToAnchor("fold")

    def _open_link(self, url: QUrl) -> None:
        (verb, subject), view = self._links[int(url.path())], self._tab.view
        if isinstance(subject, Source):
            self._tab.inspector.open(subject)
        elif isinstance(subject, int):
            self._clicked_here = True
            view.mark_event(None if view.marked_event == subject else subject)
            self._clicked_here = False
        elif verb == "fold":
            self._fold_or_unfold()
        elif verb == "more":
            self._limits[subject] *= 4
            self._show()
        else:
            view.update(view=subject)
