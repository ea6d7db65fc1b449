"""A real, throwaway PostgreSQL server on the loopback address."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "s3cr:t@w0rd/"
ENCODED_PASSWORD = "s3cr%3At%40w0rd%2F"


def find_binaries():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class Postgres:
    """The user `postgres` needs no password. The user `guarded` needs PASSWORD."""

    def __init__(self, binaries):
        self._binaries = binaries
        self._folder = Path(tempfile.mkdtemp(prefix="ebbscope-pg-"))
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # the server refuses root
        self._names = (f"store{number}" for number in itertools.count())
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._run("initdb", "-N", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "-D", "data")
        rules = "host all guarded 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
        (self._folder / "data" / "pg_hba.conf").write_text(rules)
        self.start()
        self.sql(self.url("postgres"), f"CREATE ROLE guarded SUPERUSER LOGIN PASSWORD '{PASSWORD}'")

    def _run(self, tool, *words):
        call = [self._binaries / tool, *words]
        subprocess.run(call, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL, check=True, timeout=120)

    def start(self):
        options = f"-F -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c timezone=Asia/Kolkata"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "fast", "-w", "stop")

    def remove(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")
        shutil.rmtree(self._folder)

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty one."""
        name = next(self._names)
        self.sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    @staticmethod
    def sql(url, statement, *parameters):
        """As another program would. Returns the rows as dictionaries."""
        import psycopg

        with psycopg.connect(url, autocommit=True, row_factory=psycopg.rows.dict_row) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []


def with_password(url):
    return url.replace("postgres@", f"guarded:{ENCODED_PASSWORD}@")
