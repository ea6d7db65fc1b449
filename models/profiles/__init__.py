"""Profiles: TOML files that describe a SQLite store of any shape. See docs/profiles.md."""
