"""Forecast."""

from .panel import Panel


class ForecastPanel(Panel):
    key = "forecast"
    title = "Forecast"
