"""A SQLite file on a network or VM mount is read-only until the user says that its locks can be trusted."""

from collections.abc import Iterable
from dataclasses import replace

from ebbscope.models.backends.mounts import shared_file_system
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.snapshot import Snapshot


def doubtful_mount(databases: Iterable[SqliteBackend]) -> str:
    """Names the first network or VM file system that one of the files is on, or returns an empty string."""
    return next(filter(None, (shared_file_system(database.path) for database in databases)), "")


def with_mount_warning(snapshot: Snapshot, mount: str, trusts_locks: bool) -> Snapshot:
    if not mount:
        return snapshot
    risk = f"The store is on a network or VM mount ({mount}), where SQLite's locks may not hold."
    advice = "It is read-only until you stop the agent and allow writing, or set EBBSCOPE_TRUST_LOCKS=1."
    read_only = snapshot.read_only or ("" if trusts_locks else f"{risk} {advice}")
    return replace(snapshot, problems=(*snapshot.problems, risk), read_only=read_only)
