"""Writes Ebbscope's record of applied plans. Every call is on disk before it returns."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import URL, NullPool
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, col, create_engine, delete, func, select, update

from ebbscope.models.backends.sqlite import sqlite_problem
from ebbscope.models.core.coded_text import code_of
from ebbscope.models.core.edits import dump_exactly, edit_to_list
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Change
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, StoreDataFolder, require_known_version
from ebbscope.models.local_data.tables import BatchRow, StepRow

from .journal_reader import CLEARED, VERSION, JournalReader
from .steps import State


def _packed(changes: Sequence[Change]) -> bytes:
    saved = [
        [*change[:-1], [edit_to_list(edit) for edit in change.edits], code_of(change.reason)] for change in changes
    ]
    return zlib.compress(dump_exactly(saved).encode(), 1)


class Journal(JournalReader):
    """The steps of one store in journal.db, each as batches of changes with a flag for those that are in effect."""

    def __init__(self, data_folder: StoreDataFolder) -> None:
        super().__init__(data_folder)
        data_folder.private_file(JOURNAL_FILE)
        self._engine = create_engine(URL.create("sqlite", database=str(self._path)), poolclass=NullPool)
        with self._session() as session:
            connection = session.connection()
            version = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
            require_known_version(self._path, version, VERSION)
            if not version:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                StepRow.metadata.create_all(
                    connection, [StepRow.metadata.tables[name] for name in ("steps", "batches")]
                )
            if version < VERSION:
                connection.exec_driver_sql(f"PRAGMA user_version = {VERSION}")

    @contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with Session(self._engine) as session:
                # EXTRA also syncs the folder, without which a power cut could take a commit back.
                session.connection().exec_driver_sql("PRAGMA synchronous = EXTRA")
                yield session
                session.commit()
        except DBAPIError as error:
            raise EbbscopeError(f"The journal {sqlite_problem(self._path, error.orig or error)}") from error

    def begin(self, action: str, at: int) -> int:
        with self._session() as session:
            row = StepRow(action=action, at=at, state=State.APPLYING)
            session.add(row)
            session.flush()
            assert row.id is not None
            return row.id

    def finish(self, step: int) -> None:
        """A new step is done, which ends the chance to redo older ones."""
        with self._session() as session:
            session.exec(update(StepRow).values(redo_rank=None))
            session.get_one(StepRow, step).state = State.DONE

    def set_state(self, step: int, state: State, redo_rank: int | None = None) -> None:
        with self._session() as session:
            session.exec(update(StepRow).where(col(StepRow.id) == step).values(state=state, redo_rank=redo_rank))

    def discard(self, step: int) -> None:
        with self._session() as session:
            session.exec(delete(BatchRow).where(col(BatchRow.step_id) == step))
            session.exec(delete(StepRow).where(col(StepRow.id) == step))

    def clear(self, steps: Sequence[int]) -> None:
        with self._session() as session:
            for step in steps:
                session.exec(delete(BatchRow).where(col(BatchRow.step_id) == step))
                session.exec(update(StepRow).where(col(StepRow.id) == step).values(state=CLEARED, redo_rank=None))
            last = session.exec(select(func.max(StepRow.id))).one()
            session.exec(delete(StepRow).where(col(StepRow.state) == CLEARED, col(StepRow.id) != last))

    def add_batch(self, step: int, number: int, changes: Sequence[Change]) -> None:
        packed, size = _packed(changes), len(changes)
        with self._session() as session:
            session.add(
                BatchRow(
                    step_id=step, number=number, size=size, in_effect_count=size, in_effect=b"\1" * size, changes=packed
                )
            )

    def rewrite_batch(self, step: int, number: int, changes: Sequence[Change], flags: bytes) -> None:
        """Replaces a batch, so that a purge can erase the secrets in it."""
        batch = update(BatchRow).where(col(BatchRow.step_id) == step, col(BatchRow.number) == number)
        counts = {"size": len(changes), "in_effect_count": sum(flags)}
        with self._session() as session:
            session.exec(batch.values(changes=_packed(changes), in_effect=flags, **counts))

    def set_in_effect(self, step: int, number: int, flags: bytes) -> None:
        batch = update(BatchRow).where(col(BatchRow.step_id) == step, col(BatchRow.number) == number)
        with self._session() as session:
            session.exec(batch.values(in_effect=flags, in_effect_count=sum(flags)))
