"""The window: a tab for each store, or the welcome page."""

import threading
from pathlib import PurePath
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QMargins, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QScrollArea, QStackedWidget, QTabBar, QTabWidget, QToolButton

from ebbscope.app.config.settings import Settings
from ebbscope.app.window.background.notices import Notice
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.secrets import Masking, always_masked, masking_from, never_revealed
from ebbscope.ui.widgets.builders import label, menu_text, tooltip, window_title
from ebbscope.ui.widgets.theme import Theme

if TYPE_CHECKING:
    from ebbscope.app.window.tab_controller import TabController
    from ebbscope.ui.store_tab.store_page import StorePage

_MIN_SIZE, _FIRST_SIZE = (480, 280), (1440, 900)
_FRAME = QMargins(4, 32, 4, 4)
"""Room for the title bar and the borders, whose size is not known until the window is shown."""
_CLOCK_MILLISECONDS = 60_000
_BUSY_REFRESH_MILLISECONDS = 200


class MainWindow(QMainWindow):
    """The outer window, with the menus, the status bar and a tab for each open store."""

    def __init__(self, remember: bool) -> None:
        """Creates the window empty; see `build_content`. Without `remember`, the layout is not restored or saved."""
        super().__init__()
        self._remember = remember
        self._must_close = False
        self._last_activity: object = None
        self._masking = Masking()
        self._has_content = False
        self._settings = Settings()
        self.theme = Theme(self._settings.text("theme"), self)
        opening = label("Opening…", "muted")
        opening.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setCentralWidget(opening)
        self.setWindowTitle("Ebbscope")
        self.setMinimumSize(*_MIN_SIZE)
        self._restore_geometry()

    def build_content(self, read_only: bool, expects_stores: bool) -> None:
        """Builds the menus, status bar and welcome page.

        It runs after the empty window is shown, because its imports are slow.
        """
        from ebbscope.app.window.live_demo import LiveDemo
        from ebbscope.app.window.open_stores import OpenStores
        from ebbscope.ui.widgets.bridge import Bridge
        from ebbscope.ui.widgets.notice_bar import Toast

        from .command_bars import CommandBars
        from .demo_controls import DemoControls
        from .status_line import StatusLine
        from .welcome import WelcomePage

        post = Bridge(self).post
        self.open_stores: OpenStores = OpenStores(post, self._settings, read_only)
        self.demo: LiveDemo = LiveDemo(self.open_stores, post)
        self.tab_widget = QTabWidget(documentMode=True, movable=True, elideMode=Qt.TextElideMode.ElideMiddle)
        self._has_content = True
        self.tab_widget.tabBar().setDrawBase(False)
        self.tab_widget.tabBar().setAccessibleName("Open stores")
        self.bars = CommandBars(self, self.menuBar())
        self.demo_controls = DemoControls(self.bars.named)
        self.tab_widget.setCornerWidget(self.demo_controls)
        self.welcome = WelcomePage(self.open_stores, self.bars.named)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.tab_widget)
        # On a screen that is too small for the panes, as at a large scale, they scroll and the window still fits.
        content = QScrollArea(widgetResizable=True)
        content.setFrameShape(QFrame.Shape.NoFrame)
        content.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        content.setWidget(self._pages)
        self.toast: Toast = Toast(content, self.theme, self.bars.named)
        self.status = StatusLine(self.theme)
        self.addToolBar(self.bars)
        self.setCentralWidget(content)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.tab_widget.currentChanged.connect(self._show_tab)
        self.theme.changed.connect(self._draw_close_buttons)
        self.demo.changed.connect(self._refresh)
        self.open_stores.added.connect(self._add_tab)
        self.open_stores.raised.connect(self._raise_tab)
        self.open_stores.raised.connect(lambda _: self.toast.hide())
        self.open_stores.noticed.connect(self.toast.show_notice)
        self.open_stores.connection_failed.connect(self.ask_for_server)
        self._refresh_timer = QTimer(self, singleShot=True, interval=_BUSY_REFRESH_MILLISECONDS)
        self._refresh_timer.timeout.connect(self._refresh)
        clock = QTimer(self, interval=_CLOCK_MILLISECONDS)
        clock.timeout.connect(self._move_clock)
        clock.start()
        if expects_stores:
            self._pages.setCurrentWidget(self.tab_widget)
        else:
            self._show_tab()

    def _restore_geometry(self) -> None:
        saved = self._settings.text("window") if self._remember else ""
        is_restored = self.restoreGeometry(QByteArray.fromBase64(saved.encode(errors="replace")))
        if not is_restored:
            self.resize(*_FIRST_SIZE)
        room, place = self.screen().availableGeometry().marginsRemoved(_FRAME), self.geometry()
        if not (self.isMaximized() or self.isFullScreen() or (is_restored and room.contains(place))):
            place.setSize(place.size().boundedTo(room.size()))
            place.moveCenter(room.center())
            self.setGeometry(place)

    def store_pages(self) -> list["StorePage"]:
        return [cast("StorePage", self.tab_widget.widget(index)) for index in range(self.tab_widget.count())]

    @property
    def page(self) -> "StorePage | None":
        return cast("StorePage | None", self.tab_widget.currentWidget())

    @property
    def tab(self) -> "TabController | None":
        return page.tab if (page := self.page) else None

    def masking_in_front(self) -> Masking:
        """Painting and the user's input concern the tab in front, so they use its masking."""
        return tab.masking if self._has_content and (tab := self.tab) else self._masking

    @property
    def is_loading(self) -> bool:
        return self._has_content and any(tab.live.is_loading for tab in self.open_stores.tabs)

    @property
    def is_settled(self) -> bool:
        """Whether nothing is left to load, compute or build."""
        return self.open_stores.is_settled and not any(page.building.isActive() for page in self.store_pages())

    def _add_tab(self, tab: "TabController") -> None:
        from ebbscope.ui.commands import play
        from ebbscope.ui.store_tab.store_page import StorePage

        with tab.masking.active():
            page = StorePage(tab, self.theme, self.bars.named)
        if self._remember:
            page.restore_layout(self.page.layout_state() if self.page else self._settings.text("layout"))
        title = tab.session.title
        if any(other.tab.session.title == title for other in self.store_pages()):
            title = "/".join(PurePath(tab.session.address).parts[-2 - title.count("/") :])
        index = self.tab_widget.addTab(page, menu_text(title))
        self.tab_widget.setTabToolTip(index, tooltip(tab.session.address))
        close = QToolButton()
        close.setObjectName("close")
        close.setAccessibleName("Close the tab")
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close.clicked.connect(lambda: self.close_tab(page))
        self.tab_widget.tabBar().setTabButton(index, QTabBar.ButtonPosition.RightSide, close)
        self._draw_close_buttons()
        tab.changed.connect(self._refresh_soon)
        page.slider.playback.changed.connect(lambda: self.bars.refresh(play.COMMANDS))
        tab.actions.previewed.connect(lambda _: self._raise_tab(tab))
        tab.actions.noticed.connect(lambda notice: self._notify(tab, notice))
        tab.inspector.open_failed.connect(lambda error: self._notify(tab, Notice(str(error), "error")))

    def _draw_close_buttons(self) -> None:
        for close in self.tab_widget.tabBar().findChildren(QToolButton, "close"):
            close.setIcon(self.theme.icon("x", self.theme.colors.muted))

    def _notify(self, tab: "TabController", notice: Notice) -> None:
        if tab is self.tab:
            self.toast.show_notice(notice)
        else:  # without its Undo, which would go to the store in front
            text, *details = map(always_masked, (f"{tab.session.title}: {notice.text}", *notice.details))
            self.toast.show_notice(Notice(text, notice.tone, details=tuple(details)))

    def _raise_tab(self, tab: "TabController") -> None:
        with masking_from(self.masking_in_front):  # one tab is hidden and another is shown, each with its own
            self.tab_widget.setCurrentWidget(self._page_of(tab))

    def _page_of(self, tab: "TabController") -> "StorePage":
        return next(page for page in self.store_pages() if page.tab is tab)

    def _show_tab(self) -> None:
        self._pages.setCurrentWidget(self.tab_widget if self.page or self.demo.is_resetting else self.welcome)
        self.setWindowTitle(window_title(f"{self.tab.session.title} – Ebbscope") if self.tab else "Ebbscope")
        self.toast.hide()
        self.show_query()
        self._refresh()
        if self.page:
            self.page.table.setFocus()

    def _refresh_soon(self) -> None:
        """Refreshes the menus and the status bar, but only a few times a second while time plays or a task runs."""
        tab, previous = self.tab, self._last_activity
        self._last_activity = tab and (tab.work[0] if tab.work else tab.view.options.scrubbing)
        if not self._last_activity or self._last_activity != previous:
            self._refresh()
        elif not self._refresh_timer.isActive():
            self._refresh_timer.start()

    @never_revealed()  # the event of any tab may call it
    def _refresh(self) -> None:
        self.bars.refresh()
        self.status.show_tab(self.tab)
        self.status.show_news(self.demo.news(self.tab))
        self.demo_controls.refresh()

    def _move_clock(self) -> None:
        for tab in self.open_stores.tabs:
            tab.view.update()

    def _may_close(self, page: "StorePage") -> bool:
        actions = page.tab.actions
        if self._must_close or not actions.is_writing:
            return True
        self._raise_tab(page.tab)
        self.toast.show_notice(Notice(f"{actions.doing} is under way. Let it finish, or cancel it in the status bar."))
        return False

    def shut_down(self) -> None:
        """Closes the window even during an action, which is then taken back."""
        self._must_close = True
        self.close()

    def close_tab(self, page: "StorePage | None" = None) -> None:
        if (page := page or self.page) and self._may_close(page):
            self._remove_tab(page.tab)

    def _remove_tab(self, tab: "TabController") -> threading.Thread:
        page = self._page_of(tab)
        if self._remember and page is self.page:
            self._settings.update(layout=page.layout_state())
        closing = self.open_stores.close_tab(tab)
        self.tab_widget.removeTab(self.tab_widget.indexOf(page))
        page.dispose()
        return closing

    def ask_for_server(self, address: str = "", problem: EbbscopeError | None = None) -> None:
        from ebbscope.ui.dialogs.connect import ConnectDialog

        self.toast.hide()
        dialog = ConnectDialog(self, self.open_stores, self.theme)
        dialog.open()
        if problem and dialog.fill(address):
            dialog.show_problem(problem)
            dialog.fields["password"].setFocus()

    def choose_theme(self, choice: str) -> None:
        self.theme.choose(choice)
        self._settings.update(theme=choice)
        self._refresh()

    def show_keys(self) -> None:
        from .command_lists import KeyList

        KeyList(self).open()

    def show_palette(self) -> None:
        from .command_lists import CommandPalette

        CommandPalette(self, self.bars.named).open()

    def focus_search(self) -> None:
        self.bars.search.setFocus()
        self.bars.search.selectAll()

    def show_query(self) -> None:
        """Puts the search of the tab in front into the search box."""
        self.bars.search.show_query()

    def reset_demo(self) -> None:
        """Writes the demo's stores again. Their tabs come back in the same order, with the same one in front."""
        front, tabs = self.tab, self.tab_widget
        if front is None or not all(self._may_close(self._page_of(other)) for other in self.demo.together_with(front)):
            return
        order = [page.tab.session.address for page in self.store_pages()]

        def rearrange() -> None:
            pages = {page.tab.session.address: page for page in self.store_pages()}
            for index, address in enumerate(address for address in order if address in pages):
                tabs.tabBar().moveTab(tabs.indexOf(pages[address]), index)
            if page := pages.get(front.session.address):
                self._raise_tab(page.tab)
                page.tab.view.choose_view(front.view.options.view)
                page.tab.view.show_panel(front.view.panel)
            self._show_tab()

        self.demo.reset(front, self._remove_tab, rearrange)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # never a move, after which the source would delete it
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open_stores.open(url.toLocalFile())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(map(self._may_close, self.store_pages())):
            event.ignore()
            return
        if self._remember and self.isVisible():
            self._settings.update(window=bytes(self.saveGeometry().toBase64().data()).decode())
            self.open_stores.save_tabs([page.tab for page in self.store_pages()], self.tab)
        self.tab_widget.blockSignals(True)  # or the welcome page would come up, and start to look for stores
        for page in sorted(self.store_pages(), key=lambda page: page is self.page):
            self.close_tab(page)
        self.open_stores.close()
        self.hide()
        self.demo.close()
        super().closeEvent(event)
