"""The base classes of the panels and of their tables."""

from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ebbscope.app.window.tab_controller import TabController
from ebbscope.ui.widgets.builders import Pane, style_table
from ebbscope.ui.widgets.row_table import RowTable
from ebbscope.ui.widgets.theme import Theme


class Panel(Pane):
    """A panel takes the place of the plots. It is created with its tab, but built only when it is first opened."""

    key: ClassVar[str]
    title: ClassVar[str]
    main_control: QWidget
    """The widget that gets the focus. It is no focus proxy, because that would make Tab skip controls or loop."""
    badge_changed = Signal()

    def __init__(self, tab: TabController, theme: Theme) -> None:
        super().__init__()
        self.tab = tab
        self.theme = theme

    @classmethod
    def suits(cls, tab: TabController) -> bool:
        """Says whether the panel applies to this store."""
        return True

    def build(self) -> None:
        """Creates the panel's widgets and layout."""
        raise NotImplementedError

    @property
    def badge(self) -> str:
        """The text beside the panel's name in the sidebar, such as a count."""
        return ""


class PanelTable(RowTable):
    """A table that may list every item of a store."""

    def __init__(self, name: str, theme: Theme) -> None:
        super().__init__(name, theme)
        style_table(self, row_padding=8)
        self.setAlternatingRowColors(True)

    def keyboardSearch(self, search: str) -> None:
        """Does nothing, because Qt's search would fetch the text of every row."""
