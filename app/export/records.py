"""Items as plain records, and records as JSON or CSV. Secrets are masked here, on their way out."""

import csv
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from ebbscope.app.services.session import Session
from ebbscope.models.core.arrays import Categories, Ints, columns_of
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import EARLIEST, LATEST, SECOND, iso
from ebbscope.models.core.page_size import PageSize, in_batches
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import is_telling_name, masked, may_be_masked, note_id, note_named
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.core.wording import printable
from ebbscope.models.formats.common.store import Store

from .output_file import new_file

Record = dict[str, Any]
Columns = dict[str, list[Any]]
"""A page of records, as the values under each key."""
COMMON_KEYS = ("id", "kind", "text", "strength", "status", "created", "seen")
KINDS = {"csv": "CSV table", "json": "JSON file"}
_READS_IN_A_PAGE = 10
_TIMES = ("created", "seen")
_FORMULA_STARTS = (*"=+-@", *"\uff1d\uff0b\uff0d\uff20")  # some spreadsheets take the full-width forms too


class JsonTexts(NamedTuple):
    """The elements of a list for `write_json`, already masked and written as JSON, in pages that are not empty."""

    pages: Iterable[Sequence[str]]


def _words(column: Categories, rows: Ints) -> list[str]:
    return list(map(column.labels.__getitem__, column.codes[rows].tolist()))


def _times(times: Ints) -> list[str | None]:
    """Gives what `iso_or_none` gives for each, many times quicker."""
    texts: list[Any] = np.datetime_as_string(times.astype("datetime64[us]"), timezone="UTC").tolist()
    for place in np.flatnonzero((times % SECOND == 0) | (times < EARLIEST) | (times > LATEST)).tolist():
        texts[place] = texts[place].replace(".000000", "") if EARLIEST <= times[place] <= LATEST else None
    return texts


def _column(snapshot: Snapshot, state: StateAtTime, key: str, rows: Ints) -> list[Any]:
    column = snapshot.field_values(key, state)
    if isinstance(column, Categories):
        return [word or None for word in _words(column, rows)]
    values: list[Any] = column[rows].tolist()
    if snapshot.fields[key].style == "count":
        return [int(value) if float(value).is_integer() else value for value in values]
    return values


def _columns(snapshot: Snapshot, state: StateAtTime, rows: Ints, ids: list[str], texts: list[str]) -> Columns:
    common: tuple[list[Any], ...] = (
        ids,
        _words(snapshot.kind, rows),
        texts,
        state.strength[rows].tolist(),
        _words(snapshot.status, rows),
        _times(snapshot.created[rows]),
        _times(snapshot.seen[rows]),
    )
    own = {key: _column(snapshot, state, key, rows) for key in snapshot.fields}
    return dict(zip(COMMON_KEYS, common, strict=True)) | own


def _ids_and_texts(
    store: Store, snapshot: Snapshot, rows: Ints, progress: Progress | None
) -> Iterator[tuple[list[str], list[str]]]:
    size, done = PageSize(), 0
    for page in size.pages(rows):
        if progress:
            progress.report(done, len(rows))
        done += len(page)
        ids, texts, *_ = columns_of(store.labels(snapshot, page))
        size.adjust(texts)
        yield from ((ids[part], texts[part]) for part in size.parts(len(page)))


def _item_pages(
    store: Store, snapshot: Snapshot, state: StateAtTime, rows: Ints, progress: Progress | None
) -> Iterator[Columns]:
    for parts in in_batches(_ids_and_texts(store, snapshot, rows, progress), _READS_IN_A_PAGE, itemgetter(1)):
        ids, texts = (list(chain.from_iterable(column)) for column in zip(*parts, strict=True))
        yield _columns(snapshot, state, rows[: len(ids)], ids, texts)
        rows = rows[len(ids) :]


def item_records(
    store: Store, snapshot: Snapshot, state: StateAtTime, rows: Ints, progress: Progress | None = None
) -> Iterator[Record]:
    for page in _item_pages(store, snapshot, state, rows, progress):
        for values in zip(*page.values(), strict=True):
            yield _with_ids_noted(dict(zip(page, values, strict=True)))


def _named(name: Any, value: Any) -> Any:
    """Tells the masking which key a value stands under, since a password may be known only by that."""
    return note_named(name, value) if isinstance(name, str) and isinstance(value, str) else value


def plain(value: Any) -> Any:
    """The value as JSON can hold it: a number that is not finite becomes null, and a blob its hex digits."""
    if isinstance(value, str):
        return masked(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {plain(key): plain(_named(key, inner)) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if isinstance(value, bytes):  # hex digits would not hide a key
        return masked(value.decode(errors="surrogateescape")).encode(errors="surrogateescape").hex()
    return value


def _with_ids_noted(value: Any) -> Any:
    """Tells the masking that the values under `id` or `ids` of a record, or a list of records, are ids and no keys."""
    for record in value if isinstance(value, list | tuple) else [value]:
        if isinstance(record, dict):
            ids = record.get("ids")
            for item_id in ids if isinstance(ids, list | tuple) else [record.get("id")]:
                if isinstance(item_id, str):
                    note_id(item_id)
    return value


def _as_json(value: Any) -> str:
    return json.dumps(plain(_with_ids_noted(value)))


def _each_as_json(values: list[Any]) -> list[str]:
    """Writes single values without masking them. JSON has no raw line break, so that can keep them apart."""
    try:
        return json.dumps(values, separators=("\n", ":"), allow_nan=False)[1:-1].split("\n")
    except ValueError:
        return _each_as_json([plain(value) if isinstance(value, float) else value for value in values])


def _holds_text(values: list[Any]) -> bool:
    """A column holds either texts or numbers, and may have gaps."""
    return isinstance(next(filter(None, values), None), str)


def _page_as_json(page: Columns) -> list[str]:
    """Gives what `_as_json` gives for each record. It works by columns, but for records that may hold a secret."""
    records = zip(*page.values(), strict=True)
    words = {key: filter(None, values) for key, values in page.items() if key not in _TIMES and _holds_text(values)}
    # A value under such a name can make the same text a secret in every later record.
    if any(map(is_telling_name, words)) or may_be_masked(page):
        return [_as_json(dict(zip(page, values, strict=True))) for values in records]
    template = "{" + ", ".join(f"{json.dumps(key).replace('%', '%%')}: %s" for key in page) + "}"
    texts = list(map(template.__mod__, zip(*map(_each_as_json, page.values()), strict=True)))
    if doubtful := set[str]().union(*map(may_be_masked, words.values())):
        for place, values in enumerate(records):
            if not doubtful.isdisjoint(values):
                texts[place] = _as_json(dict(zip(page, values, strict=True)))
    return texts


def write_json(file: TextIO, record: Record) -> None:
    """Iterators are written as they come, so that a million items need no more memory than a thousand."""
    for place, (key, value) in enumerate(record.items()):
        file.write(f"{',' if place else '{'}\n  {json.dumps(key)}: ")
        if isinstance(value, Iterator | JsonTexts):
            pages = value.pages if isinstance(value, JsonTexts) else ([_as_json(element)] for element in value)
            file.write("[")
            for index, page in enumerate(pages):
                file.write((",\n    " if index else "\n    ") + ",\n    ".join(page))
            file.write("]")
        else:
            file.write(_as_json(value))
    file.write("\n}\n" if record else "{}\n")


def _cell(value: Any) -> Any:
    """A value for a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(value, str):
        return plain(value)
    text = printable(masked(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text


def write_csv(file: TextIO, keys: Sequence[str], records: Iterable[Record]) -> None:
    writer = csv.writer(file)
    writer.writerow(map(_cell, keys))
    writer.writerows([_cell(_named(key, record[key])) for key in keys] for record in records)


def write_cells(file: TextIO, lines: Iterable[Iterable[Any]]) -> None:
    """Writes cells with tabs between them, as a spreadsheet takes them from the clipboard."""
    csv.writer(file, "excel-tab", lineterminator="\n").writerows(map(_cell, line) for line in lines)


def head_record(session: Session, snapshot: Snapshot, at: int) -> Record:
    """The keys with which the JSON about a store's items starts."""
    return {"format": session.format.name, "at": iso(at), "warnings": snapshot.problems}


def write_items(
    file: TextIO, kind: str, session: Session, snapshot: Snapshot, state: StateAtTime, rows: Ints, progress: Progress
) -> None:
    if kind == "csv":
        items = item_records(session.store, snapshot, state, rows, progress)
        write_csv(file, list(dict.fromkeys([*COMMON_KEYS, *snapshot.fields])), items)
    else:
        pages = _item_pages(session.store, snapshot, state, rows, progress)
        write_json(file, head_record(session, snapshot, state.at) | {"items": JsonTexts(map(_page_as_json, pages))})


def export_items(
    path: Path, session: Session, snapshot: Snapshot, state: StateAtTime, rows: Ints, progress: Progress
) -> None:
    """The suffix decides between CSV and JSON. A file that is there is replaced."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise EbbscopeError(f"{path.name} was not written. End the name in .csv or .json.")
    encoding = "utf-8-sig" if kind == "csv" else "utf-8"  # without the mark, Excel guesses another encoding
    with new_file(path, session, replace=True) as draft, draft.open("w", encoding=encoding, newline="") as file:
        write_items(file, kind, session, snapshot, state, rows, progress)
        progress.check()
