"""Keeps a test from seeing the stores of whoever runs it."""

import os

PLACE_VARIABLES = (
    *("XDG_DATA_HOME", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES", "PG"),
    *("MCP_MEMORY_", "MEMENTO_", "MEM0_", "EBBSCOPE_MEM0_", "CREWAI_", "OM_DB", "SHODH_", "SQLITE_", "WBT_"),
    *("OPENCLAW_", "CLAUDE_", "GEMINI_"),
    *("CODEX_", "HERMES_", "MEMORY_FILE_PATH", "npm_config_cache", "NPM_CONFIG_CACHE"),
)
"""How the names of the environment variables start that lead to a store or a server."""


def forget_real_stores():
    for name in [name for name in os.environ if name.startswith(PLACE_VARIABLES)]:
        del os.environ[name]


def empty_computer(folder, monkeypatch):
    """Makes the folder both the user's home and the working folder."""
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(folder)
    return folder
