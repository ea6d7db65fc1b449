"""Activity."""

from .panel import Panel


class ActivityPanel(Panel):
    key = "activity"
    title = "Activity"
