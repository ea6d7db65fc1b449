"""Agent's view."""

from .panel import Panel


class OutlookPanel(Panel):
    key = "outlook"
    title = "Agent's view"
