"""`ebbscope list` and `ebbscope show`."""

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

import numpy as np

from ebbscope.app.export.records import Record, head_record, item_records, write_items
from ebbscope.app.services.searches import prepared_search, rows_found_by
from ebbscope.app.services.session import Session
from ebbscope.app.services.typed_ids import rows_with_ids
from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core.detail import TONE_SIGNS, Detail, Line, Section
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.readable_json import readable
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.wording import number, one_line
from ebbscope.models.formats.common.interface import Label
from ebbscope.models.formats.common.item_marks import each_label

from .command import add_query, add_time, on_store
from .store_access import read_with_warnings, time_of
from .terminal import print_json, print_warning, say, say_fitted

_MAX_COLUMN_WIDTH = 36


def _detail_record(detail: Detail) -> Record:
    explanation = [
        {
            "title": section.title,
            "technical": section.is_technical,
            "lines": [
                {"label": line.label, "text": line.text, "tone": line.tone} for line in section.lines if line.text
            ],
        }
        for section in (Section("In short", (Line(detail.summary),)), *detail.sections)
    ]
    groups = {group.key: [entry.record for entry in group.entries] for group in detail.evidence}
    notes = {f"{group.key}_note": group.note for group in detail.evidence if group.note}
    return {**detail.facts, "body": detail.body, "explanation": explanation, "evidence": [], **groups, **notes}


def _print_items(
    records: Iterable[Record],
    labels: Iterable[Label],
    statuses: Iterable[str],
    kinds: Iterable[str],
    ids: Iterable[str],
) -> None:
    """Prints the table of items. The statuses, kinds and ids serve only to find the widths of their columns."""
    columns = ("STATUS", *statuses), ("KIND", *kinds), ("ID", *ids)
    widths = [min(max(map(len, words)), _MAX_COLUMN_WIDTH) for words in columns]

    def line(strength: str, status: str, kind: str, item_id: str, text: str) -> None:
        cells = (one_line(cell).ljust(width) for cell, width in zip((status, kind, item_id), widths, strict=True))
        say_fitted("  ".join([strength.rjust(8), *cells, text]))

    line("STRENGTH", "STATUS", "KIND", "ID", "TEXT")
    for record, label in zip(records, labels, strict=True):
        line(
            number(record["strength"]),
            record["status"],
            record["kind"],
            note_id(record["id"]),
            one_line(label.line if label.text else ""),
        )


def _print_sections(sections: Iterable[Section]) -> None:
    for section in sections:
        say(f"\n{section.title.upper()}")
        for line in section.lines:
            text, path = readable(line.text).replace("\n", "\n    "), f"({line.source.path})" if line.source else ""
            say("  " + " ".join(filter(None, (TONE_SIGNS[line.tone], line.label and f"{line.label}:", text, path))))


def _print_detail(detail: Detail) -> None:
    say(f"{readable(detail.title)}\n{' · '.join((*detail.tags, note_id(detail.id)))}\n\n{detail.summary}")
    if detail.body:
        say(f"\n{readable(detail.body)}")
    _print_sections(section for section in detail.sections if not section.is_technical)
    for group in detail.evidence:
        if group.entries or group.note:
            say(f"\n{group.title.upper()}")
        if group.note:
            say(f"  {group.note}")
        for entry in group.entries:
            text, captions = one_line(readable(entry.text), 1000), one_line(" · ".join(entry.captions))
            say(f"  {entry.headline}  {text}\n      {captions}")
    _print_sections(section for section in detail.sections if section.is_technical)
    say()


def list_items(session: Session, arguments: Namespace, progress: Progress) -> None:
    at = time_of(arguments)
    snapshot = read_with_warnings(session, at, progress)
    state, shown = snapshot.state_at(at), np.ones(len(snapshot), np.bool_) if arguments.all else ~snapshot.pruned
    rank = state.strength
    if arguments.query and arguments.query.strip():
        search = prepared_search(session, snapshot, state, arguments.query, progress, only_shows=True)
        shown = rows_found_by(search, snapshot, state, print_warning, arguments.all)
        rank = rank if search.closeness is None else search.closeness
    rows = np.flatnonzero(shown)
    rows = rows[np.argsort(-rank[rows], kind="stable")]
    if arguments.json or arguments.csv:
        if arguments.csv and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        # On a terminal, the percentage would be written between the rows.
        progress = Progress() if sys.stdout.isatty() else progress
        write_items(sys.stdout, "json" if arguments.json else "csv", session, snapshot, state, rows, progress)
    else:
        ids = (label.id for label in each_label(session.store, snapshot, rows[:: len(rows) // PAGE_ROWS + 1]))
        items = item_records(session.store, snapshot, state, rows)
        labels = each_label(session.store, snapshot, rows)
        _print_items(items, labels, snapshot.status.labels, snapshot.kind.labels, ids)


def show_items(session: Session, arguments: Namespace, progress: Progress) -> None:
    at = time_of(arguments)
    snapshot = read_with_warnings(session, at, progress)
    state, rows = snapshot.state_at(at), rows_with_ids(session.store, snapshot, arguments.ids)
    details = [session.store.detail(snapshot, row, state) for row in rows.tolist()]
    if arguments.json:
        pairs = zip(item_records(session.store, snapshot, state, rows), details, strict=True)
        items = (item | _detail_record(detail) for item, detail in pairs)
        print_json(head_record(session, snapshot, at) | {"items": items})
    else:
        for detail in details:
            _print_detail(detail)


def _declare_list(parser: ArgumentParser) -> None:
    add_query(parser)
    add_time(parser)
    parser.add_argument("--all", action="store_true", help="include pruned items")
    parser.add_argument("--csv", action="store_true", help="print CSV")


def _usage_error(arguments: Namespace) -> str:
    return "give either --json or --csv, not both" if arguments.json and arguments.csv else ""


def _declare_show(parser: ArgumentParser) -> None:
    parser.add_argument(
        "ids", metavar="ID", nargs="+", help="an item's id, or 4 or more characters that start its hash"
    )
    add_time(parser)


COMMANDS = {
    "list": on_store(list_items, _declare_list, _usage_error),
    "show": on_store(show_items, _declare_show),
}
