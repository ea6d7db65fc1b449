"""The tools of the sidebar."""

from .activity import ActivityPanel
from .findings import FindingsPanel
from .forecast import ForecastPanel
from .outlook import OutlookPanel
from .panel import Panel

PANELS: tuple[type[Panel], ...] = (FindingsPanel, ActivityPanel, ForecastPanel, OutlookPanel)
