"""Findings."""

from .panel import Panel


class FindingsPanel(Panel):
    key = "findings"
    title = "Findings"
