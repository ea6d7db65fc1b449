"""Backends own connections, change tokens, locking and compare-and-set."""
