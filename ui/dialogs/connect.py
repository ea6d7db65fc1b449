"""Asks for a PostgreSQL server, and stays until the store there is open."""

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from ebbscope.app.window.background.notices import Notice
from ebbscope.app.window.open_stores import OpenStores
from ebbscope.models.backends.addresses import is_server, join_address, split_address
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.detection.open_store import format_named_in
from ebbscope.models.detection.registry import FORMATS
from ebbscope.ui.widgets.builders import Dialog, button, column, label, row
from ebbscope.ui.widgets.notice_bar import NoticeBar
from ebbscope.ui.widgets.theme import Theme

_FIELDS = {
    "host": ("Host", "or paste a postgresql:// address"),
    "port": ("Port", "5432"),
    "dbname": ("Database", ""),
    "user": ("User", ""),
    "password": ("Password", "never saved"),
    "options": ("Options", "such as sslmode=require"),
}


class ConnectDialog(Dialog):
    """A form for a server's address. It shows connection errors in place, so that the user can correct it."""

    def __init__(self, parent: QWidget, open_stores: OpenStores, theme: Theme) -> None:
        super().__init__(parent, "Connect to PostgreSQL")
        self._open_stores = open_stores
        self.fields = {name: QLineEdit(placeholderText=hint) for name, (_, hint) in _FIELDS.items()}
        self.fields["password"].setEchoMode(QLineEdit.EchoMode.Password)
        self.store = QComboBox()
        existing = [store_format for store_format in FORMATS if store_format.main_table]
        new = [store_format for store_format in existing if store_format.create]
        self._stores = [(None, False), *((known, False) for known in existing), *((known, True) for known in new)]
        """For each entry of `store`: its format, and whether the store is to be created."""
        self.store.addItems(["Detect the format", *(known.name for known in existing)])
        self.store.addItems([f"Create a new {known.name} store" for known in new])
        form = QFormLayout()
        for name, (title, _) in _FIELDS.items():
            form.addRow(title, self.fields[name])
        form.addRow("Store", self.store)
        hint = label(
            "Empty fields are taken from PostgreSQL's usual settings, such as PGHOST and ~/.pgpass.",
            "muted",
            wrap=True,
        )
        self.problem = NoticeBar(theme, {})
        self._cancel, self.go = self.cancel_button(), button("Connect", "primary")
        self.go.setDefault(True)
        self.setLayout(
            column(
                form, hint, self.problem, None, row(None, self._cancel, self.go), margins=(18, 16, 18, 14), spacing=10
            )
        )
        self.setMinimumWidth(520)
        self.fields["host"].textEdited.connect(self._fill_if_pasted)
        self.go.clicked.connect(self._connect)
        self._host_before = ""
        self._job: Progress | None = None

    def _fill_if_pasted(self, text: str) -> None:
        """Spreads a pasted address over the fields. An address that is being typed is not complete yet."""
        if is_server(text) and len(text) > len(self._host_before) + 1:
            self.fill(text)
        self._host_before = self.fields["host"].text()

    def fill(self, address: str) -> bool:
        store_format, rest = format_named_in(address)
        try:
            parts = split_address(rest)
        except EbbscopeError as error:
            self.show_problem(error)
            return False
        for name, field in self.fields.items():
            field.setText(parts.get(name, field.text() if name == "password" else ""))
        if store_format:
            self.store.setCurrentIndex(self._stores.index((store_format, False)))
        return True

    def show_problem(self, error: EbbscopeError) -> None:
        self.problem.show_notice(Notice(str(error), "error"))
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        self.go.setText("Connect")
        for widget in (self.go, self._cancel):
            widget.setEnabled(True)

    def reject(self) -> None:
        if not self._cancel.isEnabled():
            return
        if self._job:
            self._job.cancel()
        super().reject()

    def _connect(self) -> None:
        if is_server(host := self.fields["host"].text()) and not self.fill(host):
            return
        store_format, is_new = self._stores[self.store.currentIndex()]
        address = join_address({name: field.text() for name, field in self.fields.items()})
        self.go.setText("Connecting…")
        self.go.setEnabled(False)
        self._cancel.setEnabled(not is_new)  # tables that have been created cannot be taken back
        self._job = self._open_stores.connect_to(address, store_format, is_new, self.accept, self.show_problem)
