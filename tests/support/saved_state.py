"""Puts a sample store and its history back as they were, so that many trials can start from the same state."""

import os
import shutil

from .sample import SIDE_FILES


class SavedState:
    """Files and tables are filled again in place, because Ebbscope would take a copy for another store.

    No database may be open in this process meanwhile.
    """

    def __init__(self, sample, home):
        self._folders, self._url = (sample.folder, home), sample.url
        self._paths = {path: (path.stat(), None if path.is_dir() else path.read_bytes()) for path in self._listed()}
        self._tables = {}
        if self._url:
            with self._connect() as server, server.cursor() as cursor:
                for (name,) in server.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                    with cursor.copy(f"COPY {name} TO STDOUT") as copy:
                        self._tables[name] = b"".join(copy)

    def _connect(self):
        import psycopg

        return psycopg.connect(self._url)

    def _listed(self):
        return sorted(path for folder in self._folders for path in (folder, *folder.rglob("*")))

    def put_back(self):
        for path in reversed(self._listed()):
            if path not in self._paths:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for path, (stat, content) in self._paths.items():
            if content is None:
                path.mkdir(exist_ok=True)
            else:
                path.write_bytes(content)
                os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
            path.chmod(stat.st_mode)
        if self._url:
            with self._connect() as server, server.cursor() as cursor:
                server.execute("SET session_replication_role = replica")  # The tables may then be filled in any order.
                for name, rows in self._tables.items():
                    server.execute(f"DELETE FROM {name}")
                    with cursor.copy(f"COPY {name} FROM STDIN") as copy:
                        copy.write(rows)


def plain_files(sample):
    """The bytes of each file and the name of each folder, but for databases and the files of locks."""
    left_out = (".db", ".sqlite", ".sqlite3", ".lock", "locks", *SIDE_FILES)
    paths = (path for path in sample.folder.rglob("*") if not path.name.endswith(left_out))
    return {path: path.is_dir() or path.read_bytes() for path in paths}
