"""Formats, curves, plans and the journal. Free of Qt."""
