"""Purges Ebbscope's own copies of secrets and, on request, the deleted text that the store's files still hold."""

import re
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ebbscope.models.backends.addresses import is_server
from ebbscope.models.backends.sqlite import WRITE_TIMEOUT_SECONDS, SqliteBackend
from ebbscope.models.backends.sqlite_erase import Index, erase_deleted_text, full_text_indexes
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, first_few
from ebbscope.models.findings.checks.leaks import find_leaks, where_copies_remain
from ebbscope.models.findings.context import rows_in
from ebbscope.models.findings.purge import Copy, Purger
from ebbscope.models.findings.similar.vectors import delete_vectors, vectors_saved_at
from ebbscope.models.findings.stored_secrets import rows_with_secrets

from .activity_erasure import activity_copies, purge_activity
from .session import Session

NO_COPIES = "Ebbscope has saved no secret from this store."
BEYOND_REACH = "A purge cannot erase a secret from these places, so revoke it too:"
_MAX_IDS_SHOWN = 10
_MARK_PREFIX = re.compile(r"^\d+:")
"""The mark of a fact has the length of its project's name before its id."""


class FileErasure(NamedTuple):
    """What erasing will do to one SQLite file, or has done."""

    database: SqliteBackend
    indexes: list[Index]
    rows_with_secrets: dict[str, int | None]


@dataclass(frozen=True)
class StoreErasure:
    """What erasing deleted text will do to a store, or has done."""

    files: list[FileErasure]
    live_ids: list[str]
    pruned_ids: list[str]
    """These and `live_ids` are the items that still hold a secret."""
    is_applied: bool = False
    unfinished: tuple[str, ...] = ()

    @property
    def steps(self) -> list[str]:
        rebuild, clear = ("Rebuilt", "Cleared") if self.is_applied else ("Rebuild", "Clear")
        lines = []
        for file in self.files:
            lines += [
                f"Cannot rebuild the full-text index {index.name}. {index.why_not_rebuilt}"
                if index.why_not_rebuilt
                else f"{rebuild} the full-text index {index.name}."
                for index in file.indexes
            ]
            if not self.unfinished:
                lines.append(f"{clear} the free space and the write-ahead log of {file.database.path.name}.")
        return lines

    @property
    def still_held(self) -> list[str]:
        """Where secrets stay, since erasing changes no row."""
        lines = []
        for ids, state, advice in (
            (self.live_ids, "live", "Edit the secret out, or remove the item in the agent."),
            (self.pruned_ids, "pruned", "A pruned item keeps its text. Restore it and edit the secret out."),
        ):
            if ids:
                named = first_few(map(note_id, ids), _MAX_IDS_SHOWN)
                lines.append(f"A secret is still in {counted(len(ids), f'{state} item')} ({named}). {advice}")
        for file in self.files:
            lines += [
                f"The table {table} could not be searched for secrets."
                if rows is None
                else f"A secret is still in {counted(rows, 'row')} of the table {table}."
                for table, rows in file.rows_with_secrets.items()
            ]
        return lines


def _sqlite_files(session: Session) -> list[SqliteBackend]:
    return [database for database in session.databases if database.path.exists()]


def beyond_reach(session: Session) -> list[str]:
    places = [
        "The agent's transcripts and logs, and what it has sent to its model's provider",
        "Backups, exports and synced copies of the store, also those that Ebbscope made",
        "Git history, if the store or its files were ever committed",
        "The disk's free space and snapshots",
    ]
    if is_server(session.address):
        places.append("PostgreSQL's own files: old row versions, its write-ahead log, its replicas and its log")
    return places


def store_note(session: Session) -> str:
    return f"The store itself is not touched. {where_copies_remain(session.format)}"


def caches_note(session: Session) -> str:
    """Names the caches that a purge deletes, if there are any. A text can be partly guessed from its vector."""
    caches = []
    if any(vectors_saved_at(each.data_folder) is not None for each in _with_owners(session).values()):
        caches.append("the vectors that were saved for comparing by meaning")
    if session.data_folder.all_cache_folders():
        caches.append("the numbers and tags that were saved to open large stores quickly")
    return f"A purge also deletes {', and '.join(caches)}." if caches else ""


def why_not_erase(session: Session, snapshot: Snapshot) -> str:
    """Returns why deleted text cannot be erased from this store, or an empty string."""
    if not _sqlite_files(session):
        return "Ebbscope can erase only from a SQLite file, and this store has none."
    return session.why_read_only(snapshot)


def _with_owners(session: Session) -> dict[str, Session]:
    """By `Copy.store`. What is pruned from a shared file or a compared store is saved in that one's history."""
    others = [each for owner in session.owners for each in (owner, *owner.owners)]
    owners = {owner.data_folder.folder: owner for owner in others}  # Two files may have one history.
    owners.pop(session.data_folder.folder, None)
    return {"": session} | {owner.address: owner for owner in owners.values()}


def find_copies(session: Session, progress: Progress) -> list[Copy]:
    if session.store.member_addresses:
        session.snapshot(progress)  # which opens the owners of their shared files
    return [
        copy._replace(store=address)
        for address, each in _with_owners(session).items()
        for copy in Purger(each.data_folder, each.marks).copies(progress) + activity_copies(each.data_folder, progress)
    ]


def plan_erasure(session: Session, copies: list[Copy], progress: Progress) -> StoreErasure:
    """Previews the erasing, and only reads. An item that exists only among Ebbscope's `copies` is not counted."""
    snapshot, files = session.snapshot(progress), []
    for database in _sqlite_files(session):
        with closing(SqliteBackend(database.path)) as reader:  # so that the window's queries need not wait
            files.append(FileErasure(database, full_text_indexes(reader.rows), rows_with_secrets(reader, progress)))
    leaks = find_leaks(session.store, snapshot, lambda _: progress.check())
    rows = np.unique(rows_in(leak.rows for leak in leaks if leak.is_certain))
    live, pruned = (
        [label.id for label in session.store.labels(snapshot, part)]
        for part in (rows[~snapshot.pruned[rows]], rows[snapshot.pruned[rows]])
    )
    saved = {_MARK_PREFIX.sub("", copy.id) for copy in copies if copy.place == "marks"}
    return StoreErasure(files, live, [item_id for item_id in pruned if _MARK_PREFIX.sub("", item_id) not in saved])


def purge(
    session: Session, copies: list[Copy], with_possible: bool, erasure: StoreErasure | None, progress: Progress
) -> StoreErasure | None:
    """Takes what was previewed, and returns what was done to the store.

    The store comes first, so that no undo is given up if a busy agent stops the purge.
    """
    if session.is_locked:
        raise EbbscopeError("The store is opened read-only. Nothing was purged.")
    done = _erase(session, erasure, progress) if erasure else None
    for address, each in _with_owners(session).items():
        own = [copy for copy in copies if copy.store == address]
        Purger(each.data_folder, each.marks).purge(own, progress, with_possible)
        purge_activity(each.data_folder, with_possible)
        delete_vectors(each.data_folder)
    session.data_folder.delete_all_caches()
    return done


def _erase(session: Session, erasure: StoreErasure, progress: Progress) -> StoreErasure:
    if reason := why_not_erase(session, session.snapshot(progress)):
        raise EbbscopeError(f"{reason} Nothing was purged.")
    with session.data_folder.lock(WRITE_TIMEOUT_SECONDS):
        results = [erase_deleted_text(file.database, progress) for file in erasure.files]
    files = [file._replace(indexes=result.indexes) for file, result in zip(erasure.files, results, strict=True)]
    unfinished = tuple(line for result in results for line in result.unfinished)
    return replace(erasure, files=files, is_applied=True, unfinished=unfinished)
