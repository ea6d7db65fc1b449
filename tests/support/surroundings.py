"""Keeps a test from seeing the stores of whoever runs it."""

import os

_PLACE_VARIABLES = ("XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA", "MCP_MEMORY_", "MEMENTO_", "SHODH_", "SQLITE_", "OM_DB")


def empty_computer(folder, monkeypatch):
    """Makes the folder both the user's home and the working folder."""
    for name in [name for name in os.environ if name.startswith(_PLACE_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(folder)
    return folder
