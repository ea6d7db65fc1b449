"""The exact writes that a plan is made of. Each names its backend in `target`, and has an inverse for undo."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Value = str | int | float | bytes | None
Row = dict[str, Value]
ROWID = "rowid"
"""In a saved row: where to insert it again, if that place is free. It is never compared."""
MARKS_TARGET = "marks"
Identity = Sequence[Sequence[Any]]
"""What tells a row from a later one with its number: each a column, a path into its JSON, and the value's digest."""
Neighbours = Sequence[Sequence[int]]
"""The lines on one side of a record, nearest first: the digest of each, and whether it occurs only once in the file."""


def as_text(value: object) -> str:
    """A cell as text, whatever the agent has stored in it."""
    return value.decode(errors="replace") if isinstance(value, bytes) else "" if value is None else str(value)


def content_of(row: Row) -> frozenset[tuple[str, Value]]:
    """A row's values without its rowid, for comparing rows wherever they are stored."""
    return frozenset((name, value) for name, value in row.items() if name != ROWID)


class RowEdit(NamedTuple):
    """Update the columns given, or insert (`old` is None) or delete (`new` is None) a whole row."""

    target: str
    table: str
    key: Row
    old: Row | None
    new: Row | None
    guard: Row | None = None
    """Other columns that the decision rested on. Undo does not look at them."""
    watched: Row | None = None
    """For rows that the agent rewrites: the only columns to compare, with their values for a missing row."""
    needs: Sequence[tuple[str, str]] = ()
    """Tables and ids of rows that must be there whenever this one is inserted."""
    cap: tuple[str, int] | None = None
    """A column of the key, and how many rows may share its value. Checked whenever this one is inserted."""
    identity: Identity | None = None
    """For a row whose key holds a number that the database may hand out again."""
    saved_row: Row | None = None
    """The whole row before an update. Undo inserts it if the agent has purged the row since."""

    @property
    def is_update(self) -> bool:
        return self.old is not None and self.new is not None

    @property
    def inserts_numbered_row(self) -> bool:
        return self.old is None and self.identity is not None

    def inverse(self) -> "RowEdit":
        return RowEdit(self.target, self.table, self.key, self.new, self.old, None, *self[6:])


class LinksEdit(NamedTuple):
    """Remove, or put back, every row that links one item to others. A link that the plan did not see is a conflict.

    Two items of one plan may share a link: it goes with the first of them and returns with the last.
    """

    target: str
    table: str
    ends: list[str]
    item_table: str
    item_id: Any
    links: list[Row]
    dangling: list[Value]
    """Other ends that were missing already. Their links come back as they were."""
    remove: bool
    id_column: str = "id"
    """The column of `item_table` that the ends refer to."""
    others: Sequence[Mapping[str, Identity]] = ()
    """Where that column is a number: for each link, by end, the identity of the other item that it points to."""

    def inverse(self) -> "LinksEdit":
        return self._replace(remove=not self.remove)


class FileEdit(NamedTuple):
    """Write, create (`old` is None) or remove (`new` is None) a whole file. Any other change to it is a conflict."""

    target: str
    path: str
    """Relative to the root, with forward slashes."""
    old: bytes | None
    new: bytes | None
    mode: int | None = None
    """The permissions that the file had, for undo to bring back."""
    root: str = ""
    """The whole path of the folder that `path` starts from, or nothing for the store's own."""
    old_time: int | None = None
    new_time: int | None = None
    """The modification time in nanoseconds that undo (`old_time`) and the edit give the file. None means now."""
    new_folders: int = 0
    """How many of the folders above the file were made for it. They are removed with it, if they are empty then."""

    @property
    def creates_file(self) -> bool:
        return self.old is None

    @property
    def keeps_file(self) -> bool:
        return self.old is not None and self.new is not None

    def inverse(self) -> "FileEdit":
        return self._replace(old=self.new, new=self.old, old_time=self.new_time, new_time=self.old_time)


class RecordEdit(NamedTuple):
    """Replace, insert (`old` is empty) or remove (`new` is empty) one record in a file: a line, an entry, a section.

    Changes to the rest of the file are no conflict. Make one with `RecordFile.edit`.
    """

    target: str
    path: str
    root: str
    old: bytes
    new: bytes
    separator: bytes
    line_end: bytes
    """The separator as this file spells it, for a line that has none and now needs one."""
    line: int
    """Where the record starts. It counts only while the file has `old_digest`."""
    above: Neighbours
    below: Neighbours
    old_copies: int
    new_copies: int
    """How often the file holds `old` before the edit, and `new` after it."""
    old_digest: int
    new_digest: int
    """Of the whole file, before the edit and after it. It is 0 where there is no file."""
    old_time: int | None
    new_time: int | None
    """As in `FileEdit`. A file that the agent has written since keeps the agent's time instead."""
    new_folders: int = 0
    """As in `FileEdit`."""
    source: Any = None
    """The `RecordFile` of a planned edit. It is never saved, so the journal holds no other record's text."""

    @property
    def creates_file(self) -> bool:
        return not self.old_digest

    @property
    def keeps_file(self) -> bool:
        return bool(self.old_digest and self.new_digest)

    def inverse(self) -> "RecordEdit":
        return self._replace(
            old=self.new,
            new=self.old,
            old_copies=self.new_copies,
            new_copies=self.old_copies,
            old_digest=self.new_digest,
            new_digest=self.old_digest,
            old_time=self.new_time,
            new_time=self.old_time,
            source=None,
        )


class Spot(NamedTuple):
    """Where a line stood in its file, or a value in its list, and how it was spelled."""

    line: int
    """For a value: which of the lines with the same key had the list."""
    place: int
    above: int
    """A checksum of the line or value before it, or 0."""
    gap: str
    """The line end or comma that went with it."""
    text: str


class JsonEdit(NamedTuple):
    """In a file of JSON lines: remove, put back or replace a value in a list of one line, or a whole line.

    It covers all repeats, and only changes to the same value are a conflict. Make one with `JsonLinesFile`.
    """

    target: str
    path: str
    root: str
    key: dict[str, Any]
    """The values that identify the line."""
    member: str
    """The key of the list. It is empty for an edit of the whole line."""
    old: str | None
    new: str | None
    spots: Sequence[Sequence[Any]] = ()
    """A `Spot` for each repeat that the planned edit removes or replaces, in order."""
    empty: Sequence[str] = ()
    """The keys under which a line must have nothing, if it is to be removed."""
    source: Any = None
    """As in `RecordEdit`."""

    @property
    def keeps_file(self) -> bool:
        return True

    def inverse(self) -> "JsonEdit":
        return self._replace(old=self.new, new=self.old, source=None)


FolderEdit = FileEdit | RecordEdit | JsonEdit
Edit = RowEdit | LinksEdit | FolderEdit

# These names and the order of each edit's fields are part of the journal's format.
_TYPES: dict[str, type[Edit]] = {
    "row": RowEdit,
    "links": LinksEdit,
    "file": FileEdit,
    "record": RecordEdit,
    "json": JsonEdit,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}
_BYTES = "$bytes"


def edit_to_list(edit: Edit) -> list[Any]:
    return [_NAMES[type(edit)], *(edit[:-1] if isinstance(edit, RecordEdit | JsonEdit) else edit)]


def edit_from_list(saved: list[Any]) -> Edit:
    return _TYPES[saved[0]](*saved[1:])


def dump_exactly(value: Any) -> str:
    """JSON that keeps raw values whole: blobs, infinities, and text that is not UTF-8."""
    return json.dumps(value, separators=(",", ":"), default=lambda blob: {_BYTES: base64.b64encode(blob).decode()})


def load_exactly(text: str) -> Any:
    if _BYTES not in text:
        return json.loads(text)
    return json.loads(text, object_hook=lambda found: base64.b64decode(found[_BYTES]) if _BYTES in found else found)
